//! A model file made ready to run: its pattern compiled and its forecasts tabulated.

use portent_events::Recogniser;

use crate::{ModelFile, ModelFileError, Predictor};

pub struct Deployment {
    pub model: ModelFile,
    pub recogniser: Recogniser,
    pub predictor: Predictor,
    /// The start of the file's BLAKE3 hash, by which logs and metrics tell models apart.
    pub hash: String,
}

impl Deployment {
    pub fn from_json(json: &[u8]) -> Result<Self, ModelFileError> {
        let model = ModelFile::from_json(json)?;
        let recogniser = Recogniser::compile(&model.data, &model.define, &model.pattern)
            .map_err(|problem| ModelFileError::Setting(problem.into()))?;
        let conditions: Vec<u64> = model.symbols.iter().map(|s| s.conditions).collect();
        let (transitions, horizon) = (recogniser.transitions(&conditions), model.pattern.horizon);
        let predictor = Predictor::new(&model.tree, &transitions, horizon, model.threshold)
            .map_err(|error| ModelFileError::Damaged(error.to_string()))?;
        Ok(Self {
            model,
            recogniser,
            predictor,
            hash: blake3::hash(json).to_hex()[..12].to_owned(),
        })
    }
}
