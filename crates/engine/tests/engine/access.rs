use std::net::IpAddr;
use std::time::Duration;

use kessai_engine::{Actor, Error, Result, StoredSession, TokenHolder};
use kessai_model::{Role, UserId};
use serde_json::json;

use crate::desk::*;

const HERE: IpAddr = IpAddr::V4(std::net::Ipv4Addr::LOCALHOST);
const EMAIL: &str = "reviewer@example.com";

async fn sign_in(desk: &Desk, email: &str, password: &str, from: u8) -> Result<UserId> {
    desk.engine.sign_in(email, password.to_owned().into(), IpAddr::from([127, 0, 0, from])).await
}

on_both_databases! {
    async fn passwords_are_argon2id_and_addresses_ignore_case(desk) {
        assert!(desk.sql("SELECT password_hash FROM users").await[0].starts_with(b"$argon2id$"));
        sign_in(desk, " Reviewer@EXAMPLE.com ", PASSWORD, 1).await.unwrap();

        let add = async |email, password: &str, project| {
            desk.engine.add_user(&Actor::operator(), email, password.to_owned().into(), project, Role::Lead).await
        };
        assert!(invalid(add("REVIEWER@example.com", PASSWORD, "default").await).starts_with("email: already"));
        assert!(invalid(add("nobody", PASSWORD, "default").await).starts_with("email"));
        assert!(invalid(add("new@example.com", "short", "default").await).starts_with("password"));
        assert!(invalid(add("new@example.com", PASSWORD, "My Project").await).starts_with("project"));
    }

    async fn sign_in_is_throttled_alike_for_real_and_unknown_accounts(desk) {
        for email in [EMAIL, "nobody@example.com"] {
            for _ in 0..10 {
                assert!(matches!(sign_in(desk, email, "wrong", 1).await, Err(Error::Unauthenticated)));
            }
            assert!(matches!(sign_in(desk, email, PASSWORD, 1).await, Err(Error::Throttled { .. })));
        }
        // The owner, somewhere else, is not locked out; and successes are not counted.
        for _ in 0..12 {
            sign_in(desk, EMAIL, PASSWORD, 2).await.unwrap();
        }
        desk.pass(Duration::from_secs(15 * 60)).await;
        sign_in(desk, EMAIL, PASSWORD, 1).await.unwrap();
    }

    async fn a_setup_link_works_once_and_only_while_there_is_no_admin(desk) {
        let engine = &desk.engine;
        let (link, other) = (engine.new_setup_link().await.unwrap().unwrap(), engine.new_setup_link().await.unwrap().unwrap());
        let create = async |link, email| engine.follow_link(link, email, PASSWORD.to_owned().into(), HERE).await;
        assert!(matches!(create("guess", "a@example.com").await, Err(Error::NotFound(_))));

        let (first, second) = tokio::join!(create(&link, "a@example.com"), create(&other, "b@example.com"));
        assert_ne!(first.is_ok(), second.is_ok());
        let admin = engine.actor_for_user(&first.or(second).unwrap()).await.unwrap();
        assert_eq!(admin.memberships()[0].role, Role::Admin);
        assert!(engine.link(&link).await.is_err());
        assert_eq!(engine.new_setup_link().await.unwrap(), None);
    }

    async fn sessions_are_hashed_and_end_by_time_sign_out_revocation_or_a_new_password(desk) {
        let (engine, operator) = (&desk.engine, &Actor::operator());
        let user_id = sign_in(desk, EMAIL, PASSWORD, 1).await.unwrap();
        for ending in 0..4 {
            let (secret, session) = (&format!("secret {ending}"), StoredSession { user_id: user_id.clone(), expires_at: engine.now() + DAY });
            engine.create_session(secret, &session).await.unwrap();
            assert_eq!(engine.load_session(secret).await.unwrap(), Some(session));
            assert!(!desk.sql("SELECT hash FROM sessions").await.contains(&secret.clone().into_bytes()));
            match ending {
                0 => desk.pass(DAY).await,
                1 => engine.delete_session(secret).await.unwrap(),
                2 => drop(engine.revoke_sessions(operator, EMAIL).await.unwrap()),
                _ => engine.set_password(operator, EMAIL, "another long password".to_owned().into()).await.unwrap(),
            }
            assert_eq!(engine.load_session(secret).await.unwrap(), None);
        }
        assert!(sign_in(desk, EMAIL, PASSWORD, 1).await.is_err());
        sign_in(desk, EMAIL, "another long password", 1).await.unwrap();
    }

    async fn a_token_is_hashed_follows_its_users_role_and_can_be_revoked(desk) {
        let (engine, operator) = (&desk.engine, &Actor::operator());
        let create = async |project| engine.create_token(operator, project, TokenHolder::User(EMAIL)).await;
        assert!(invalid(create("other").await).contains("not a member"));
        let token = create("default").await.unwrap();
        assert!(!desk.sql("SELECT hash FROM tokens").await.contains(&token.clone().into_bytes()));

        engine.set_role(operator, EMAIL, "default", Role::Auditor).await.unwrap();
        engine.set_role(operator, EMAIL, "other", Role::Admin).await.unwrap();
        let memberships = json!(engine.actor_for_token(&token).await.unwrap().memberships());
        assert_eq!(memberships, json!([{ "project": "default", "role": "auditor" }]));

        let listed = engine.tokens(operator, "default").await.unwrap().pop().unwrap();
        assert_eq!(listed.holder, EMAIL);
        engine.revoke_token(operator, &listed.id).await.unwrap();
        assert!(matches!(engine.actor_for_token(&token).await, Err(Error::Unauthenticated)));
    }

    async fn a_removed_member_loses_their_tokens_for_good(desk) {
        let (engine, operator) = (&desk.engine, &Actor::operator());
        let token = engine.create_token(operator, "default", TokenHolder::User(EMAIL)).await.unwrap();
        engine.remove_member(operator, EMAIL, "default").await.unwrap();
        assert_eq!(engine.members(operator, "default").await.unwrap(), []);
        assert!(matches!(sign_in(desk, EMAIL, PASSWORD, 1).await, Err(Error::Unauthenticated)));
        engine.set_role(operator, EMAIL, "default", Role::Lead).await.unwrap();
        assert!(engine.actor_for_token(&token).await.is_err());
    }

    async fn an_admin_manages_one_project_and_cannot_act_as_a_colleague(desk) {
        let (engine, admin) = (&desk.engine, &person(&desk.engine, "admin@example.com", "default", Role::Admin).await);
        engine.create_token(admin, "default", TokenHolder::Agent("app")).await.unwrap();
        assert!(matches!(engine.create_token(admin, "other", TokenHolder::Agent("app")).await, Err(Error::NotFound(_))));
        assert!(matches!(engine.create_token(admin, "default", TokenHolder::User(EMAIL)).await, Err(Error::Forbidden(_))));
        assert!(matches!(engine.members(&desk.reviewer, "default").await, Err(Error::Forbidden(_))));
    }

    async fn an_invitation_makes_an_account_or_asks_for_the_existing_ones_password(desk) {
        let (engine, admin) = (&desk.engine, &person(&desk.engine, "admin@example.com", "other", Role::Admin).await);
        let follow = async |link: &str, password: &str| engine.follow_link(link, "", password.to_owned().into(), HERE).await;
        for email in ["new@example.com", EMAIL] {
            let link = engine.invite(admin, email, "other", Role::Lead).await.unwrap();
            if email == EMAIL {
                assert!(matches!(follow(&link, "the admin's own choice").await, Err(Error::Unauthenticated)));
            }
            let joined = engine.actor_for_user(&follow(&link, PASSWORD).await.unwrap()).await.unwrap();
            assert_eq!((joined.name(), joined.memberships().last().unwrap().role), (email, Role::Lead));
            assert!(follow(&link, PASSWORD).await.is_err());
        }
        let unused = engine.invite(admin, "late@example.com", "other", Role::Admin).await.unwrap();
        engine.remove_member(&Actor::operator(), "admin@example.com", "other").await.unwrap();
        assert!(matches!(follow(&unused, PASSWORD).await, Err(Error::NotFound(_))));
    }

    async fn only_an_admin_of_all_of_a_persons_projects_can_reset_their_password(desk) {
        let (engine, admin) = (&desk.engine, &person(&desk.engine, "admin@example.com", "default", Role::Admin).await);
        let link = engine.new_reset_link(admin, EMAIL, "default").await.unwrap();
        engine.create_token(&desk.reviewer, "default", TokenHolder::User(EMAIL)).await.unwrap();
        engine.follow_link(&link, "", "a brand new password".to_owned().into(), HERE).await.unwrap();
        sign_in(desk, EMAIL, "a brand new password", 1).await.unwrap();
        assert!(engine.tokens(&desk.reviewer, "default").await.unwrap().is_empty());

        let earlier = engine.new_reset_link(admin, EMAIL, "default").await.unwrap();
        engine.set_role(&Actor::operator(), EMAIL, "other", Role::Lead).await.unwrap();
        assert!(matches!(engine.new_reset_link(admin, EMAIL, "default").await, Err(Error::Forbidden(_))));
        assert!(engine.link(&earlier).await.is_err());
    }

    async fn an_admin_changes_only_members_and_never_the_last_admin(desk) {
        let (engine, admin) = (&desk.engine, &person(&desk.engine, "admin@example.com", "other", Role::Admin).await);
        assert!(matches!(engine.set_role(admin, EMAIL, "other", Role::Lead).await, Err(Error::NotFound(_))));
        invalid(engine.set_role(admin, admin.name(), "other", Role::Lead).await);
        invalid(engine.remove_member(admin, admin.name(), "other").await);
        let demotion = engine.invite(admin, admin.name(), "other", Role::Lead).await.unwrap();
        let id = engine.follow_link(&demotion, "", PASSWORD.to_owned().into(), HERE).await.unwrap();
        assert_eq!(engine.actor_for_user(&id).await.unwrap().memberships()[0].role, Role::Admin);
    }

    async fn a_person_manages_their_own_tokens_sign_ins_and_password(desk) {
        let (engine, me) = (&desk.engine, &desk.reviewer);
        engine.create_token(me, "default", TokenHolder::User(EMAIL)).await.unwrap();
        let [own] = engine.tokens(me, "default").await.unwrap().try_into().unwrap();
        engine.revoke_token(me, &own.id).await.unwrap();
        let agents = engine.tokens(&Actor::operator(), "default").await.unwrap().remove(0);
        assert!(matches!(engine.revoke_token(me, &agents.id).await, Err(Error::Forbidden(_))));

        let change = async |current: &str| engine.change_password(me, current.to_owned().into(), PASSWORD.repeat(2).into(), HERE).await;
        assert!(change("wrong").await.is_err());
        let session = StoredSession { user_id: change(PASSWORD).await.unwrap(), expires_at: engine.now() + DAY };
        engine.create_session("mine", &session).await.unwrap();
        let [listed] = engine.sign_ins(me, "mine").await.unwrap().try_into().unwrap();
        engine.end_sign_in(&person(engine, "other@example.com", "default", Role::Admin).await, &listed.id).await.unwrap();
        assert!(listed.is_current && engine.load_session("mine").await.unwrap().is_some());
        engine.end_sign_in(me, &listed.id).await.unwrap();
        assert_eq!(engine.load_session("mine").await.unwrap(), None);
    }

    async fn projects_share_neither_runs_nor_idempotency_keys(desk) {
        let outsider = agent(&desk.engine, "other").await;
        let park = async |agent| {
            desk.engine.create_run(agent, None, request(pause(json!({ "workflow": "support" }))), Some("key".into())).await.unwrap()
        };
        let (ours, theirs) = (park(&desk.agent).await, park(&outsider).await);
        assert_ne!(ours.id, theirs.id);
        desk.approve(&ours.reviews[0]).await;
        assert!(desk.engine.take_leases(&outsider, request(json!({ "workflow": "support" }))).await.unwrap().is_empty());
        assert_eq!(desk.engine.runs(&outsider, &Default::default()).await.unwrap().runs, [theirs]);
    }
}
