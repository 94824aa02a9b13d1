//! Converts between the types of the model and their saved forms.

use offlens_model::Name;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize, Serializer, ser};

/// What is wrong with a saved analysis, as a clause that follows "it is damaged:".
pub type Damage = &'static str;

pub const WRONG_VALUE: Damage = "a field is missing or has a value of the wrong kind";
pub const IMPOSSIBLE_FIGURE: Damage = "a figure is negative or impossibly large";

/// The sizes that a figure other than zero may have. Judged: far outside any figure of a run, and far inside what sums,
/// products and quotients of figures can hold.
const POSSIBLE_MAGNITUDES: std::ops::RangeInclusive<f64> = 1e-60..=1e40;

/// The form in which a `Model` is saved.
pub trait SavedForm<Model> {
    fn from_model(model: &Model, names: &mut NameTable) -> Self;

    /// `names` is the table that the analysis was saved with.
    fn to_model(&self, names: &[Name]) -> Result<Model, Damage>;
}

/// Collects each distinct text from the log once, in the order in which they are met.
#[derive(Default)]
pub struct NameTable {
    pub names: Vec<Name>,
    indices: FxHashMap<Name, NameIndex>,
}

/// Text from the log, as its place in the table of names.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct NameIndex(u32);

impl SavedForm<Name> for NameIndex {
    fn from_model(name: &Name, table: &mut NameTable) -> Self {
        *table.indices.entry(name.clone()).or_insert_with(|| {
            table.names.push(name.clone());
            Self(table.names.len() as u32 - 1)
        })
    }

    fn to_model(&self, names: &[Name]) -> Result<Name, Damage> {
        names.get(self.0 as usize).cloned().ok_or(WRONG_VALUE)
    }
}

/// A figure that is never negative, such as a duration or a rate.
pub type Amount = CheckedFigure<false>;
/// A time on a tool's own clock, which may lie before that clock's zero.
pub type PointInTime = CheckedFigure<true>;

/// A figure that is neither written nor opened unless it is possible.
#[derive(Deserialize)]
pub struct CheckedFigure<const MAY_BE_NEGATIVE: bool>(f64);

impl<const MAY_BE_NEGATIVE: bool> CheckedFigure<MAY_BE_NEGATIVE> {
    fn value(&self) -> Result<f64, Damage> {
        let magnitude = if MAY_BE_NEGATIVE { self.0.abs() } else { self.0 };
        if magnitude == 0.0 || POSSIBLE_MAGNITUDES.contains(&magnitude) { Ok(self.0) } else { Err(IMPOSSIBLE_FIGURE) }
    }
}

impl<const MAY_BE_NEGATIVE: bool> Serialize for CheckedFigure<MAY_BE_NEGATIVE> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.value().map_err(ser::Error::custom)?)
    }
}

impl<const MAY_BE_NEGATIVE: bool> SavedForm<f64> for CheckedFigure<MAY_BE_NEGATIVE> {
    fn from_model(value: &f64, _: &mut NameTable) -> Self {
        Self(*value)
    }

    fn to_model(&self, _: &[Name]) -> Result<f64, Damage> {
        self.value()
    }
}

impl<Model, Saved: SavedForm<Model>> SavedForm<Option<Model>> for Option<Saved> {
    fn from_model(model: &Option<Model>, names: &mut NameTable) -> Self {
        model.as_ref().map(|model| Saved::from_model(model, names))
    }

    fn to_model(&self, names: &[Name]) -> Result<Option<Model>, Damage> {
        self.as_ref().map(|saved| saved.to_model(names)).transpose()
    }
}

impl<Model, Saved: SavedForm<Model>> SavedForm<Box<Model>> for Box<Saved> {
    fn from_model(model: &Box<Model>, names: &mut NameTable) -> Self {
        Box::new(Saved::from_model(model, names))
    }

    fn to_model(&self, names: &[Name]) -> Result<Box<Model>, Damage> {
        Saved::to_model(self, names).map(Box::new)
    }
}

impl<Model, Saved: SavedForm<Model>> SavedForm<Vec<Model>> for Vec<Saved> {
    fn from_model(models: &Vec<Model>, names: &mut NameTable) -> Self {
        models.iter().map(|model| Saved::from_model(model, names)).collect()
    }

    fn to_model(&self, names: &[Name]) -> Result<Vec<Model>, Damage> {
        self.iter().map(|saved| saved.to_model(names)).collect()
    }
}

impl<Model: Copy + Default, Saved: SavedForm<Model>, const N: usize> SavedForm<[Model; N]> for [Saved; N] {
    fn from_model(models: &[Model; N], names: &mut NameTable) -> Self {
        models.each_ref().map(|model| Saved::from_model(model, names))
    }

    fn to_model(&self, names: &[Name]) -> Result<[Model; N], Damage> {
        let mut models = [Model::default(); N];
        for (model, saved) in models.iter_mut().zip(self) {
            *model = saved.to_model(names)?;
        }
        Ok(models)
    }
}

macro_rules! saved_as_they_are {
    ($($plain:ty),*) => {$(
        impl SavedForm<$plain> for $plain {
            fn from_model(model: &$plain, _: &mut NameTable) -> Self {
                model.clone()
            }

            fn to_model(&self, _: &[Name]) -> Result<$plain, Damage> {
                Ok(self.clone())
            }
        }
    )*};
}

saved_as_they_are!(bool, u8, u16, u32, u64, String);

/// Declares the saved form of a struct of the model, and converts it field by field.
///
/// `SavedTally for Tally { count: u64, bytes: u64 }` lists each field with its saved type. A field that the model
/// gains is a compile error until it is listed, so nothing is left out of a saved analysis by accident.
macro_rules! saved_struct {
    ($(
        $(#[$derived:meta])*
        $saved:ident for $model:ident { $($(#[$attribute:meta])* $field:ident: $form:ty,)* }
    )*) => {$(
        #[derive(serde::Serialize, serde::Deserialize)]
        $(#[$derived])*
        pub struct $saved {
            $($(#[$attribute])* pub $field: $form,)*
        }

        impl $crate::saved::convert::SavedForm<offlens_model::$model> for $saved {
            fn from_model(model: &offlens_model::$model, names: &mut $crate::saved::convert::NameTable) -> Self {
                Self { $($field: <$form>::from_model(&model.$field, names),)* }
            }

            fn to_model(
                &self,
                names: &[offlens_model::Name],
            ) -> Result<offlens_model::$model, $crate::saved::convert::Damage> {
                Ok(offlens_model::$model { $($field: self.$field.to_model(names)?,)* })
            }
        }
    )*};
}

/// As `saved_struct!`, for a struct of options that are mostly empty. Those are not written, and the types are given
/// without their `Option`.
macro_rules! saved_sparse_struct {
    ($($saved:ident for $model:ident { $($field:ident: $form:ty,)* })*) => {$(
        $crate::saved::convert::saved_struct! {
            $saved for $model { $(#[serde(skip_serializing_if = "Option::is_none")] $field: Option<$form>,)* }
        }
    )*};
}

/// As `saved_struct!`, for an enum. A variant's fields have names here, also where the model's have none:
/// `Launch(index: u32)` or `Repeat { times: u64 }`.
macro_rules! saved_enum {
    ($($(#[$derived:meta])* $saved:ident for $model:ident {
        $($(#[$attribute:meta])* $variant:ident $(($($item:ident: $item_form:ty),*))? $({ $($field:ident: $field_form:ty),* })?,)*
    })*) => {$(
        #[derive(serde::Serialize, serde::Deserialize)]
        $(#[$derived])*
        pub enum $saved {
            $($(#[$attribute])* $variant $(($($item_form),*))? $({ $($field: $field_form),* })?,)*
        }

        // An enum without fields has no use for `names`.
        #[allow(unused_variables)]
        impl $crate::saved::convert::SavedForm<offlens_model::$model> for $saved {
            fn from_model(model: &offlens_model::$model, names: &mut $crate::saved::convert::NameTable) -> Self {
                match model {
                    $(offlens_model::$model::$variant $(($($item),*))? $({ $($field),* })? => Self::$variant
                        $(($(<$item_form>::from_model($item, names)),*))?
                        $({ $($field: <$field_form>::from_model($field, names)),* })?,)*
                }
            }

            fn to_model(
                &self,
                names: &[offlens_model::Name],
            ) -> Result<offlens_model::$model, $crate::saved::convert::Damage> {
                Ok(match self {
                    $(Self::$variant $(($($item),*))? $({ $($field),* })? => offlens_model::$model::$variant
                        $(($($item.to_model(names)?),*))?
                        $({ $($field: $field.to_model(names)?),* })?,)*
                })
            }
        }
    )*};
}

pub(super) use {saved_enum, saved_sparse_struct, saved_struct};
