use leptos::prelude::*;

use crate::error::Refusal;

/// Why a form's last submission was refused, if it was.
pub fn form_refusal(outcome: Signal<Option<Result<(), Refusal>>>) -> AnyView {
    let refusal = move || outcome.get()?.err();
    let alert = move || {
        refusal().map(|why| view! { <p class="notice bad" role="alert">{why.to_string()}</p> })
    };
    alert.into_any()
}

#[component]
pub fn Credentials(is_new: bool) -> AnyView {
    view! {
        <label>
            "E-mail address"
            <input type="email" name="email" autocomplete="username" required autofocus />
        </label>
        <label>
            "Password"
            {is_new.then(|| view! { <span class="quiet">"At least 12 characters."</span> })}
            <input
                type="password"
                name="password"
                autocomplete=if is_new { "new-password" } else { "current-password" }
                minlength=is_new.then_some("12")
                required
            />
        </label>
    }
    .into_any()
}
