//! A model file made ready to run: its pattern compiled and its forecasts tabulated.

use std::fs;
use std::path::Path;

use portent_events::Recogniser;
use portent_events::model::Model;
use portent_events::read::Decoder;
use portent_forecast::Forecasts;
use portent_pattern::Problem;
use serde_json::json;

use crate::failure::Failure;

pub struct Deployment {
    pub model: Model,
    pub recogniser: Recogniser,
    pub forecasts: Forecasts,
    /// The start of the file's BLAKE3 hash, by which logs and metrics tell models apart.
    pub hash: String,
}

impl Deployment {
    pub fn open(path: &Path) -> Result<Self, Failure> {
        let help = Some("give the model.json that `coordinator run` wrote into its results folder");
        // A URL is not quoted, since it may hold a password.
        if path.to_string_lossy().contains("://") {
            return Err(Failure::input("MODEL", "this is a URL, not a file").help(help));
        }
        let unusable = |cause: String| Failure::input(path.display(), cause).help(help);
        let json = fs::read(path).map_err(|error| unusable(error.to_string()))?;
        Self::from_json(&json).map_err(unusable)
    }

    fn from_json(json: &[u8]) -> Result<Self, String> {
        let model = Model::from_json(json).map_err(|error| error.to_string())?;
        let blame =
            |problem: Problem| format!("{}: {}", problem.setting.join("."), problem.message);
        let recogniser =
            Recogniser::compile(&model.data, &model.define, &model.pattern).map_err(blame)?;
        let conditions: Vec<u64> = model.symbols.iter().map(|s| s.conditions).collect();
        let transitions = recogniser.transitions(&conditions);
        let forecasts = Forecasts::new(&model.tree, &transitions, model.pattern.horizon)
            .map_err(|error| format!("the model is damaged: {error}"))?;
        Ok(Self {
            model,
            recogniser,
            forecasts,
            hash: blake3::hash(json).to_hex()[..12].to_owned(),
        })
    }

    /// The settings that give a key's state its meaning. Models that agree on them can take over
    /// each other's keys, whatever their trees, alphabets, thresholds and horizons.
    pub fn recognition(&self) -> serde_json::Value {
        let Model { data, pattern, .. } = &self.model;
        json!({
            "key": data.key, "has_time": data.has_time(), "filter": data.filter,
            "every": data.every, "max_gap": data.max_gap, "reset": data.reset,
            "define": self.model.define, "match": pattern.r#match, "features": pattern.features,
            "after_match": pattern.after_match, "window": pattern.window,
        })
    }

    /// A decoder for the stream called `name`, which opens with `first_line`.
    pub fn decoder(&self, name: &str, first_line: &[u8], sparse: bool) -> Result<Decoder, Failure> {
        let Model { data, layout, .. } = &self.model;
        let wanted = self.recogniser.columns();
        Decoder::open(name, data, wanted, layout, first_line, sparse).map_err(|error| {
            let is_json = first_line.trim_ascii_start().starts_with(b"{");
            let help = "write null for a missing value, or add --sparse";
            Failure::from(error).help(is_json.then_some(help))
        })
    }
}
