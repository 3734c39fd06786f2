//! Advice, comparisons, rankings, histories and scaling.

mod advice;
mod bounds;
mod causes;
mod compare;
mod fixes;
mod gates;
mod hints;
mod histories;
mod junit;
mod matching;
mod rates;
mod scaling;
mod show;
mod trend;
mod verdicts;
mod waste;
