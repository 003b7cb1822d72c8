use leptos::prelude::*;
use leptos::server_fn::codec::GetUrl;
use leptos_meta::Title;

use crate::browser::on_change;
use crate::components::{Frame, QueueData, QueueList, Section, loaded};
use crate::error::Refusal;
use crate::links::Filter;

const SAMPLE: &str = r#"const kessai = new Kessai({ workflow: "support" });
void kessai.work(() => agent);
await kessai.run(agent, "Refund order A-1042.");"#;

#[component]
pub fn Queue() -> impl IntoView {
    let filter = Filter::in_url();
    let data = Resource::new(move || filter.get(), load_queue);
    on_change(move || data.refetch());
    view! {
        <Title text="Queue" />
        {loaded(data, page)}
    }
}

fn page(data: QueueData) -> AnyView {
    let viewer = data.viewer.clone();
    let is_empty = viewer.pending == 0 && data.page.reviews.is_empty();
    let greeting = match viewer.pending {
        0 => nothing_waiting(&viewer.project),
        _ => view! {
            <h1>"Choose a call to review"</h1>
            <p>"Press j for the first, and ? for all the keys. A call that nobody approves before its deadline is rejected."</p>
        }
        .into_any(),
    };
    view! {
        <Frame viewer section=Section::Queue>
            <div class="desk" class:empty=is_empty>
                <QueueList data open=None />
                <main class="greeting"><div>{greeting}</div></main>
            </div>
        </Frame>
    }
    .into_any()
}

fn nothing_waiting(project: &str) -> AnyView {
    view! {
        <h1>"Nothing is waiting for you"</h1>
        <p>"A call appears here when an agent pauses for approval. To connect one, make it a token in Settings, or on the server:"</p>
        <div class="code">{format!("kessai token create --agent my-app --project {project}")}</div>
        <p>"Then, with that token in KESSAI_TOKEN, run your agent through the TypeScript or Python adapter:"</p>
        <div class="code sample">{SAMPLE}</div>
    }
    .into_any()
}

#[server(prefix = "/ui", endpoint = "queue", input = GetUrl)]
async fn load_queue(#[server(default)] filter: Filter) -> Result<QueueData, Refusal> {
    crate::request::signed_in(async |engine, actor| QueueData::load(&engine, &actor, filter).await)
        .await
}
