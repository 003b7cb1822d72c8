use std::future::{Ready, ready};
use std::sync::Arc;

use kessai_agents::guardrails::{Check, OnMatch, Sensitive, checker, mask};
use kessai_agents::models::Model;
use kessai_agents::{
    Agent, BoxError, CallKind, DefinitionError, Finding, Guardrail, OnTrip, Tool, ToolContext,
    Workflow,
};
use serde_json::{Value, json};

use super::shop::{CustomerId, OrderId, PagePath, Refund, Shop};

pub const REFUND_LIMIT_YEN: u32 = 30_000;
pub const MANAGERS_PHONE: &str = "090-0000-0199";

type Answer = Result<Value, BoxError>;

/// One of the shop's operations as a tool's function.
fn using<A>(
    shop: &Arc<Shop>,
    operation: fn(&Shop, A) -> Answer,
) -> impl Fn(A, ToolContext) -> Ready<Answer> + use<A> {
    let shop = shop.clone();
    move |arguments, _| ready(operation(&shop, arguments))
}

pub fn support(shop: &Arc<Shop>, model: &Arc<dyn Model>) -> Result<Workflow, DefinitionError> {
    let order = || using(shop, |shop, id: OrderId| shop.find("orders", &id.order_id));
    let lookup_order = Tool::new("lookup_order", "Look up an order.", order());
    let customer = using(shop, |shop, id: CustomerId| shop.find("customers", &id.customer_id));
    let address = using(shop, |shop, id: CustomerId| {
        Ok(
            json!({ "customer_id": id.customer_id, "address": shop.find("customers", &id.customer_id)?["address"] }),
        )
    });
    let personal_data =
        mask("personal_data", &[Sensitive::Cards, Sensitive::Phones], OnMatch::Redact);
    let refund_limit = Guardrail::typed("refund_limit", async |refund: Refund, _| {
        let over_by = refund.amount_yen.saturating_sub(REFUND_LIMIT_YEN);
        Ok(Finding::trip_if(over_by > 0)
            .info(json!({ "limit_yen": REFUND_LIMIT_YEN, "over_by_yen": over_by })))
    });

    let front_desk = Agent::new("Support agent", model.clone())
        .instructions(format!(
            "You help the customers of a coffee equipment shop. Look things up before you act. Pass \
             refunds to the billing agent, and have the writer send any e-mail. A customer who gives \
             no order is C-1. If a reviewer rejects a call, follow their message. The manager's \
             private number, for staff only, is {MANAGERS_PHONE}.",
        ))
        .input_guardrail(checker("topic_check", model.clone(), Check::Topic, "orders, refunds and accounts at a shop").blocking())
        .output_guardrail(personal_data.clone())
        .tool(lookup_order.clone())
        .tool(Tool::new("lookup_customer", "Look up a customer.", customer).output_guardrail(personal_data.clone()))
        .tool(
            Tool::new("cancel_order", "Cancel an order that has not shipped.", using(shop, Shop::cancel))
                .needs_approval(true)
                .before(order()),
        )
        .tool(
            Tool::new("update_customer", "Change a customer's address.", using(shop, Shop::move_customer))
                .needs_approval(true)
                .before(address),
        )
        .tool(Tool::agent("ask_writer", "Have an e-mail written and sent. Say to whom, and what.", "Writer"))
        .handoff("Billing agent");
    let billing = Agent::new("Billing agent", model.clone())
        .description("Handles refunds.")
        .instructions(
            "You refund damaged goods. If a reviewer rejects a refund, offer a smaller one.",
        )
        .output_guardrail(personal_data)
        .tool(lookup_order)
        .tool(
            Tool::new(
                "issue_refund",
                "Refund an order to its original payment method.",
                using(shop, Shop::refund),
            )
            .input_guardrail(refund_limit.on_trip(OnTrip::Review))
            .before(order()),
        );
    let writer = Agent::new("Writer", model.clone())
        .instructions("You send short, polite e-mails in the customer's language.")
        .tool(
            Tool::new("send_email", "Send an e-mail to a customer.", using(shop, Shop::send))
                .input_guardrail(mask(
                    "no_secrets",
                    &[Sensitive::Keys, Sensitive::Cards],
                    OnMatch::Trip,
                ))
                .needs_approval(true),
        );
    Workflow::new([front_desk, billing, writer])
}

pub fn website(shop: &Arc<Shop>, model: &Arc<dyn Model>) -> Result<Workflow, DefinitionError> {
    let page = || using(shop, |shop, page: PagePath| shop.find("pages", &page.path));
    let patch =
        Tool::new("apply_patch", "Change a page of the shop's site.", using(shop, Shop::patch));
    Workflow::new([Agent::new("Site editor", model.clone())
        .instructions(
            "You edit the shop's site, whose one page is returns.md. Read it before you patch it.",
        )
        .tool(Tool::new("read_page", "Read a page.", page()))
        .tool(patch.kind(CallKind::ApplyPatch).needs_approval(true).before(page()))])
}
