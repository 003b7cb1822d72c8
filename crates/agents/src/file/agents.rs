use std::collections::BTreeMap;

use super::guardrails::Guardrails;
use super::mistake::{Mistake, Result, find};
use super::spec::{AgentSpec, FileSpec, Name};
use super::tools::Tools;
use super::{Declared, Models};
use crate::{Agent, Guardrail, OnTrip, Workflow};

pub fn declare(
    file: &FileSpec,
    models: &Models,
    guardrails: &Guardrails,
    tools: &Tools,
) -> Result<Vec<Declared>> {
    let mut agents = BTreeMap::new();
    for (name, spec) in &file.agents {
        spec.handoffs
            .iter()
            .try_for_each(|target| find("agent", target, &file.agents).map(drop))?;
        agents.insert(name.clone(), agent(name, spec, models, guardrails, tools)?);
    }
    if file.workflows.is_empty() {
        return Err(Mistake::new("the file declares no workflow")
            .hint("add a table such as [workflows.support], whose `agent` is the one that begins")
            .secret());
    }
    let declared = file.workflows.iter().map(|(name, spec)| {
        let first = find("agent", &spec.agent, &agents)?;
        let others = agents.values().filter(|agent| agent.name != first.name);
        let mut workflow =
            Workflow::new([first].into_iter().chain(others).cloned()).map_err(|error| {
                let culprit =
                    agents.keys().find(|agent| error.0.starts_with(&format!("agent `{agent}`")));
                Mistake::at(culprit.unwrap_or(name), error)
            })?;
        if let Some(turns) = spec.max_turns {
            workflow = workflow.max_turns(turns.get());
        }
        Ok(Declared { name: name.get_ref().clone(), project: spec.project.clone(), workflow })
    });
    declared.collect()
}

fn agent(
    name: &Name,
    spec: &AgentSpec,
    models: &Models,
    guardrails: &Guardrails,
    tools: &Tools,
) -> Result<Agent> {
    let mut agent = Agent::new(name.get_ref(), models.pick(spec.model.as_ref(), name)?)
        .instructions(&spec.instructions)
        .description(&spec.description);
    if let Some(schema) = &spec.output_schema {
        agent = agent.output_schema(schema.clone());
    }
    let of_agent = |names: &[Name]| {
        names.iter().map(|name| agent_guardrail(name, guardrails)).collect::<Result<_>>()
    };
    agent.input_guardrails = of_agent(&spec.input_guardrails)?;
    agent.output_guardrails = of_agent(&spec.output_guardrails)?;
    agent.tools =
        spec.tools.iter().map(|name| find("tool", name, tools).cloned()).collect::<Result<_>>()?;
    agent.handoffs = spec.handoffs.iter().map(|name| name.get_ref().clone()).collect();
    Ok(agent)
}

fn agent_guardrail(name: &Name, guardrails: &Guardrails) -> Result<Guardrail> {
    let guardrail = find("guardrail", name, guardrails)?;
    if matches!(guardrail.on_trip, OnTrip::Reject(_)) {
        return Err(Mistake::at(
            name,
            format!("`{name}` rejects, which only a tool's guardrail can do"),
        )
        .hint("set its `on_trip` to \"block\" or \"review\""));
    }
    Ok(guardrail.clone())
}
