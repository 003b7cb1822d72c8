//! The shop's data, in a JSON file that anyone can watch change.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use kessai_agents::BoxError;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub const SHOP_FILE: &str = "shop.json";

type Answer = Result<Value, BoxError>;

pub struct Shop {
    file: Mutex<PathBuf>,
}

#[derive(Deserialize, JsonSchema)]
pub struct OrderId {
    pub order_id: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct CustomerId {
    pub customer_id: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct PagePath {
    pub path: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct Cancellation {
    order_id: String,
    /// `card` or `store_credit`.
    refund_to: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct Refund {
    order_id: String,
    pub amount_yen: u32,
    reason: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct NewAddress {
    customer_id: String,
    address: String,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Email {
    to: String,
    subject: String,
    body: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct Patch {
    path: String,
    /// One hunk: `@@`, then lines that start with a space, `-` or `+`.
    diff: String,
}

impl Shop {
    pub fn open(folder: &Path) -> std::io::Result<Self> {
        let file = folder.join(SHOP_FILE);
        if !file.exists() {
            std::fs::write(&file, include_str!("shop.json"))?;
        }
        Ok(Self { file: Mutex::new(file) })
    }

    pub fn find(&self, table: &str, key: &str) -> Answer {
        self.change(|data| Ok(record(data, table, key)?.clone()))
    }

    pub fn cancel(&self, Cancellation { order_id, refund_to }: Cancellation) -> Answer {
        self.change(|data| {
            let order = record(data, "orders", &order_id)?;
            if order["status"] != "paid" {
                return Err(format!("order {order_id} is already {}", order["status"]).into());
            }
            (order["status"], order["refunded_to"]) = ("cancelled".into(), refund_to.into());
            order["refunded_yen"] = order["total_yen"].clone();
            Ok(order.clone())
        })
    }

    pub fn refund(&self, Refund { order_id, amount_yen, reason }: Refund) -> Answer {
        self.change(|data| {
            let order = record(data, "orders", &order_id)?;
            let refunded =
                order["refunded_yen"].as_u64().unwrap_or_default() + u64::from(amount_yen);
            if Some(refunded) > order["total_yen"].as_u64() {
                return Err("that is more than is left to refund".into());
            }
            (order["refunded_yen"], order["refund_reason"]) = (refunded.into(), reason.into());
            Ok(order.clone())
        })
    }

    pub fn move_customer(&self, NewAddress { customer_id, address }: NewAddress) -> Answer {
        self.change(|data| {
            record(data, "customers", &customer_id)?["address"] = address.clone().into();
            Ok(json!({ "customer_id": customer_id, "address": address }))
        })
    }

    pub fn send(&self, email: Email) -> Answer {
        self.change(|data| {
            data["outbox"].as_array_mut().ok_or("the shop has no outbox")?.push(json!(email));
            Ok(json!({ "sent_to": email.to }))
        })
    }

    pub fn patch(&self, Patch { path, diff }: Patch) -> Answer {
        let side = |mark: char| -> String {
            let lines = diff.lines().filter_map(|line| line.strip_prefix([' ', mark]));
            lines.flat_map(|line| [line, "\n"]).collect()
        };
        let (old, new) = (side('-'), side('+'));
        self.change(|data| {
            let page = record(data, "pages", &path)?;
            let text = page.as_str().filter(|text| text.matches(&old).count() == 1);
            *page = text.ok_or("the patch does not fit the page")?.replacen(&old, &new, 1).into();
            Ok(json!({ "patched": path }))
        })
    }

    fn change(&self, change: impl FnOnce(&mut Value) -> Answer) -> Answer {
        let file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let before: Value = serde_json::from_slice(&std::fs::read(&*file)?)?;
        let mut data = before.clone();
        let answer = change(&mut data)?;
        if data != before {
            let draft = file.with_extension("new");
            std::fs::write(&draft, format!("{data:#}\n"))?;
            std::fs::rename(draft, &*file)?;
        }
        Ok(answer)
    }
}

fn record<'a>(data: &'a mut Value, table: &str, key: &str) -> Result<&'a mut Value, BoxError> {
    Ok(data
        .get_mut(table)
        .and_then(|table| table.get_mut(key))
        .ok_or(format!("there is no {key} in {table}"))?)
}
