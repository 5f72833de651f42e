//! A list of one of two kinds, which is sent as a plain list if it is of the first.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The second kind follows an empty list of the first, which must therefore never be empty itself.
#[derive(Clone, Debug, PartialEq)]
pub enum Either<A, B> {
    First(Vec<A>),
    Second(Vec<B>),
}

impl<A: Serialize, B: Serialize> Serialize for Either<A, B> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::First(list) => (list,).serialize(serializer),
            Self::Second(list) => (Vec::<A>::new(), list).serialize(serializer),
        }
    }
}

impl<'de, A: Deserialize<'de>, B: Deserialize<'de>> Deserialize<'de> for Either<A, B> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_tuple(2, Lists(PhantomData))
    }
}

struct Lists<A, B>(PhantomData<(A, B)>);

impl<'de, A: Deserialize<'de>, B: Deserialize<'de>> Visitor<'de> for Lists<A, B> {
    type Value = Either<A, B>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list, or an empty list and another")
    }

    fn visit_seq<S: SeqAccess<'de>>(self, mut lists: S) -> Result<Self::Value, S::Error> {
        let missing = || S::Error::custom("a list is missing");
        let first: Vec<A> = lists.next_element()?.ok_or_else(missing)?;
        if !first.is_empty() {
            return Ok(Either::First(first));
        }
        lists
            .next_element()?
            .map(Either::Second)
            .ok_or_else(missing)
    }
}
