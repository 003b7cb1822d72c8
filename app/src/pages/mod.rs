//! One file for each page, with the server function that loads it.

mod missing;
mod queue;
mod review;
mod run;
mod runs;
mod settings;
mod setup;
mod sign_in;
mod together;

pub use missing::Missing;
pub use queue::Queue;
pub use review::ReviewDesk;
pub use run::RunDetail;
pub use runs::Runs;
pub use settings::Settings;
pub use setup::Setup;
pub use sign_in::SignInPage;
pub use together::Together;
