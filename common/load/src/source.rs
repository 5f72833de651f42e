//! The events of a load test, all in memory so that making them never delays sending them.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::sync::Arc;

use portent_events::simulate::Simulation;
use portent_failure::Failure;
use portent_model::Deployment;
use portent_model::engine::{self, Engine, Outcome, Output};

use crate::plan::{EventSource, Input, LoadPlan};

const LINES_AT_ONCE: usize = 4096;

/// Only lines that the model can read, so that event n is line n for the target too.
pub struct Events {
    pub description: String,
    first_line: Vec<u8>,
    has_header: bool,
    text: Vec<u8>,
    /// Where each line starts in `text`, and where the last ends.
    starts: Vec<usize>,
}

impl Events {
    pub fn read(plan: &LoadPlan, deployment: &Deployment, count: usize) -> Result<Self, Failure> {
        let (description, source): (_, Box<dyn Read>) = match plan.source {
            EventSource::Path(ref path) => {
                let file = File::open(path).map_err(|e| Failure::input(e).about(path.display()))?;
                (path.display().to_string(), Box::new(file))
            }
            EventSource::Simulate { scenario, seed } => {
                // More than enough, in case the model cannot read some. The rest is never made.
                let events = 2 * count as u64;
                let simulation = Simulation {
                    scenario,
                    seed,
                    events,
                };
                let description = format!("simulated data ({scenario}, seed {seed})");
                (description, Box::new(simulation.csv()))
            }
        };
        let unreadable = |error: io::Error| Failure::input(error).about(&description);
        let mut lines = BufReader::new(source).split(b'\n').peekable();
        let first_line = match lines.peek() {
            Some(Ok(line)) => [line, &b"\n"[..]].concat(),
            _ => Vec::new(),
        };
        let mut decoder = deployment.decoder(&description, &first_line, true)?;
        let mut events = Self {
            description: description.clone(),
            has_header: decoder.has_header(),
            first_line,
            text: Vec::new(),
            starts: vec![0],
        };
        if matches!(
            plan.target.input,
            Input::Redis | Input::RunningRedis(_) | Input::Kafka | Input::RunningKafka(_)
        ) {
            events.check_column_order(deployment)?;
        }

        let mut bad = 0;
        for line in lines.skip(events.has_header.into()) {
            if events.len() == count {
                break;
            }
            let mut line = line.map_err(unreadable)?;
            line.push(b'\n');
            let decoded = decoder.decode_lines(&line, 1).decoded;
            bad += decoded.bad.len();
            if decoded.batch.len() == 1 {
                events.text.extend(line);
                events.starts.push(events.text.len());
            }
        }
        if events.len() < count {
            let has = events.len();
            let cause = format!("it has {has} events and {bad} bad rows; the plan needs {count}");
            let help = "shorten the plan, or give a longer plain CSV or JSON lines file";
            return Err(Failure::input(cause).about(description).help(help));
        }
        if bad > 0 {
            tracing::warn!("{bad} bad rows of {description} are not sent");
        }
        Ok(events)
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// Empty if there is none.
    pub fn header(&self) -> &[u8] {
        if self.has_header {
            &self.first_line
        } else {
            &[]
        }
    }

    pub fn lines(&self, events: Range<usize>) -> &[u8] {
        &self.text[self.starts[events.start]..self.starts[events.end]]
    }

    /// Runs the events through a fresh engine, and visits each that gives an output.
    pub fn replay(
        &self,
        deployment: &Arc<Deployment>,
        mut visit: impl FnMut(usize, &Output),
    ) -> Result<(), Failure> {
        let mut options = engine::Options::default();
        options.limits.max_keys = engine::DEFAULT_MAX_KEYS as usize;
        let mut engine = Engine::new(deployment.clone(), options);
        let mut decoder = deployment.decoder(&self.description, &self.first_line, true)?;
        for first in (0..self.len()).step_by(LINES_AT_ONCE) {
            let lines = self.lines(first..self.len().min(first + LINES_AT_ONCE));
            let batch = decoder.decode_lines(lines, 1).decoded.batch;
            for row in 0..batch.len() {
                engine.step(&batch, row, |outcome| {
                    if let Outcome::Output(output, _) = outcome {
                        visit(first + row, output);
                    }
                });
            }
        }
        Ok(())
    }

    /// A stream or a topic has no header, so its rows are read in the columns of training.
    fn check_column_order(&self, deployment: &Deployment) -> Result<(), Failure> {
        let layout = &deployment.model.layout;
        let delimiter = layout.delimiter.map(|d| d.to_string()).unwrap_or_default();
        let bare =
            |text: &str| text.replace(|c: char| c.is_whitespace() || "\"\u{feff}".contains(c), "");
        let header = String::from_utf8_lossy(self.header());
        if self.has_header && bare(&header) != bare(&layout.header.join(&delimiter)) {
            let cause = "for Kafka as for Redis, CSV must have the columns of the training data, in their order";
            return Err(Failure::input(cause)
                .about(&self.description)
                .help("give JSON lines"));
        }
        Ok(())
    }
}
