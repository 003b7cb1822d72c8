use leptos::prelude::*;
use leptos::server_fn::ServerFn;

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

/// An action after which the page's data is read again. If it fails for any reason but a conflict,
/// the page stays as it is, and so does what was typed.
pub fn reloading<F>(reload: impl Fn() + 'static) -> ServerAction<F>
where
    F: ServerFn<Output = (), Error = Refusal> + Clone + Send + Sync + 'static,
{
    let action = ServerAction::<F>::new();
    let on_outcome = move |outcome: &Option<_>, _: Option<&_>, _| {
        if matches!(outcome, Some(Ok(()) | Err(Refusal::Conflict | Refusal::MovedOn))) {
            reload();
        }
    };
    Effect::watch(move || action.value().get(), on_outcome, false);
    action
}
