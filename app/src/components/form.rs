use leptos::prelude::*;
use leptos::server_fn::ServerFn;

use crate::error::Refusal;

/// A server function behind a form.
pub trait FormAction:
    ServerFn<Output: Clone + Send + Sync, Error = Refusal> + Clone + Send + Sync + 'static
{
}

impl<F: ServerFn<Output: Clone + Send + Sync, Error = Refusal> + Clone + Send + Sync + 'static>
    FormAction for F
{
}

/// Why a form's last submission was refused, if it was.
pub fn form_refusal<F: FormAction>(action: ServerAction<F>) -> AnyView {
    let refusal = move || action.value().with(|outcome| outcome.as_ref()?.as_ref().err().copied());
    let alert = move || {
        refusal().map(|why| view! { <p class="notice bad" role="alert">{why.to_string()}</p> })
    };
    alert.into_any()
}

#[component]
pub fn Credentials(is_new: bool, #[prop(optional_no_strip)] email: Option<String>) -> AnyView {
    view! {
        <label>
            "E-mail address"
            <input type="email" name="email" autocomplete="username" readonly=email.is_some() value=email required autofocus />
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
pub fn reloading<F: FormAction>(reload: impl Fn() + 'static) -> ServerAction<F> {
    let action = ServerAction::<F>::new();
    let on_outcome = move |outcome: &Option<_>, _: Option<&_>, _| {
        if matches!(outcome, Some(Ok(_) | Err(Refusal::Conflict | Refusal::MovedOn))) {
            reload();
        }
    };
    Effect::watch(move || action.value().get(), on_outcome, false);
    action
}
