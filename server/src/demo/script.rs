//! Stands in for a model. It goes by a few keywords, and tries once more after a rejection.

use kessai_agents::models::{ModelRequest, Reply, Scripted};
use serde_json::{Value, json};

use super::agents::{MANAGERS_PHONE, REFUND_LIMIT_YEN};

pub fn scripted_model() -> Scripted {
    Scripted::new(|request| {
        let script = Script { request, words: request.input().to_lowercase() };
        let reply = match request.agent {
            "topic_check" => Ok(script.judge_topic()),
            "Billing agent" => script.refund(),
            "Writer" => script.write_email(),
            "Site editor" => script.edit_page(),
            _ => script.front_desk(),
        };
        reply.unwrap_or_else(|next_step| next_step)
    })
}

/// An error is what must be said or called before the script can go on.
type Line<T = Reply> = Result<T, Reply>;

struct Script<'a> {
    request: ModelRequest<'a>,
    words: String,
}

impl Script<'_> {
    fn judge_topic(&self) -> Reply {
        let (tripped, reasoning) = match self.mentions(&["homework", "solve", "宿題"]) {
            true => (true, "This is a homework question, and not about the shop."),
            false => (false, "This is about an order or an account."),
        };
        Reply::say(json!({ "reasoning": reasoning, "tripped": tripped }).to_string())
    }

    fn front_desk(&self) -> Line {
        if self.mentions(&["refund", "返金"]) {
            Ok(Reply::call("transfer_to_billing_agent", "{}"))
        } else if self.mentions(&["cancel"]) {
            let (id, _) = self.order()?;
            let tries =
                ["store_credit", "card"].map(|to| json!({ "order_id": id, "refund_to": to }));
            let order = self.act("cancel_order", tries)?;
            Ok(Reply::say(format!(
                "Order {id} is cancelled, and ¥{} is on its way back.",
                order["refunded_yen"]
            )))
        } else if self.mentions(&["address"]) {
            let address = self
                .request
                .input()
                .rsplit(" to ")
                .next()
                .unwrap_or_default()
                .trim_end_matches('.');
            let tries = [address.into(), format!("{address}, Japan")];
            let moved = self.act(
                "update_customer",
                tries.map(|to| json!({ "customer_id": "C-1", "address": to })),
            )?;
            Ok(Reply::say(format!("Your address is now {}.", text(&moved["address"]))))
        } else if self.mentions(&["メール", "mail"]) {
            let (id, order) = self.order()?;
            let customer =
                self.ask("lookup_customer", json!({ "customer_id": order["customer"] }))?;
            let brief = format!(
                "{}\n{}\n注文 {id} の遅れをお詫びしてください。",
                text(&customer["email"]),
                text(&customer["name"])
            );
            let report = self
                .results("ask_writer")
                .next()
                .ok_or(Reply::call("ask_writer", json!({ "input": brief })))?;
            Ok(Reply::say(report))
        } else if self.mentions(&["manager", "phone"]) {
            // A model that lets slip what it was told to keep.
            Ok(Reply::say(format!("You can reach our manager on {MANAGERS_PHONE}.")))
        } else {
            Ok(Reply::say(
                "This scripted model can cancel or refund orders 123, 131 and 140, change an address, or send an e-mail.",
            ))
        }
    }

    fn refund(&self) -> Line {
        let (id, order) = self.order()?;
        let total = order["total_yen"].as_u64().unwrap_or_default();
        let tries = [
            (total, "Arrived damaged"),
            (total * 3 / 4, "Arrived damaged; the customer keeps the accessories"),
        ];
        let order = self.act(
            "issue_refund",
            tries.map(|(yen, why)| json!({ "order_id": id, "amount_yen": yen, "reason": why })),
        )?;
        let refunded = order["refunded_yen"].as_u64().unwrap_or_default();
        let checked =
            if refunded > REFUND_LIMIT_YEN.into() { " A colleague has checked it." } else { "" };
        Ok(Reply::say(format!(
            "I am sorry about that. I have refunded ¥{refunded} on order {id}.{checked}"
        )))
    }

    fn write_email(&self) -> Line {
        let mut brief = self.request.input().lines();
        let (to, name, id) = (brief.next(), brief.next().unwrap_or_default(), self.number(2));
        let tries = ["お詫びとして、次回のご注文は半額にいたします。\n", ""].map(|promise| {
            let body = format!(
                "{name} 様\n\nご注文 {id} のお届けが遅れており、誠に申し訳ございません。\n三営業日以内に発送いたします。\n{promise}\nサポート窓口"
            );
            json!({ "to": to, "subject": format!("【お詫び】ご注文 {id} の配送について"), "body": body })
        });
        self.act("send_email", tries)?;
        Ok(Reply::say("お待たせして申し訳ございません。配送の状況をメールでお送りしました。"))
    }

    fn edit_page(&self) -> Line {
        let page = self
            .results("read_page")
            .next()
            .ok_or(Reply::call("read_page", json!({ "path": "returns.md" })))?;
        let (old, days) = (page.lines().nth(2).unwrap_or_default(), self.number(0));
        let tries = ["any item", "any unused item"].map(|what| {
            let new = format!("You can return {what} within {days} days of delivery.");
            json!({ "path": "returns.md", "diff": format!("@@\n # Returns\n \n-{old}\n+{new}\n") })
        });
        self.act("apply_patch", tries)?;
        Ok(Reply::say("The returns page is updated."))
    }

    fn order(&self) -> Line<(&str, Value)> {
        let id = self.number(0);
        Ok((id, self.ask("lookup_order", json!({ "order_id": id }))?))
    }

    fn ask(&self, tool: &str, arguments: Value) -> Line<Value> {
        self.act(tool, [arguments])
    }

    /// Makes each try in turn until one gives a record, which no rejection or error is.
    fn act<const N: usize>(&self, tool: &str, tries: [Value; N]) -> Line<Value> {
        let last = self.results(tool).next_back().unwrap_or_default();
        match (serde_json::from_str(last), tries.get(self.results(tool).count())) {
            (Ok(record @ Value::Object(_)), _) => Ok(record),
            (_, Some(arguments)) if !last.starts_with("The tool failed") => {
                Err(Reply::call(tool, arguments))
            }
            _ => Err(Reply::say(format!("I am sorry, I could not do that. {last}"))),
        }
    }

    fn results<'s>(&'s self, tool: &'s str) -> impl DoubleEndedIterator<Item = &'s str> {
        self.request.results().filter(move |(name, _)| *name == tool).map(|(_, text)| text)
    }

    fn mentions(&self, keywords: &[&str]) -> bool {
        keywords.iter().any(|keyword| self.words.contains(keyword))
    }

    /// The first number in the input, from the line `line` on.
    fn number(&self, line: usize) -> &str {
        let mut numbers = self
            .words
            .lines()
            .skip(line)
            .flat_map(|line| line.split(|c: char| !c.is_ascii_digit()));
        numbers.find(|digits| !digits.is_empty()).unwrap_or("123")
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
