//! SQL's window functions and their frames.

use super::Binder;
use super::aggregates::{has_window, is_aggregate};
use super::names::is_called;
use super::refusal::unsupported;
use super::types::{constant_integer, constant_number, converted, misfit};
use crate::base::error::{Error, Result, quoted};
use crate::query::bind::place_in;
use crate::query::plan::{Bound, Expr, Kind, Reduction, SortKey, Ty, Window, WindowFunction};
use sqlparser::ast::{
    self, NamedWindowExpr, WindowFrameBound, WindowFrameUnits, WindowSpec, WindowType,
};

impl<'a> Binder<'a> {
    pub fn window(
        &mut self,
        name: &str,
        call: &'a ast::Function,
        over: &'a WindowType,
    ) -> Result<Expr> {
        let function = self.window_function(name, call)?;
        let mut window = Window {
            function,
            partition: Vec::new(),
            order: Vec::new(),
            frame: (Bound::Unbounded, Bound::Peers),
        };
        match over {
            WindowType::WindowSpec(spec) => self.apply_spec(spec, &mut window)?,
            WindowType::NamedWindow(name) => self.apply_named(name, &mut window)?,
        }
        if window.exprs_mut().iter().any(|expr| has_window(expr)) {
            return Err(Error::usage("a window function cannot hold another")
                .with_hint("compute the inner one in a subquery"));
        }
        let ty = window.ty();
        Ok(Expr::new(Kind::Window(place_in(&mut self.scope.windows, window)), [], ty))
    }

    fn window_function(&mut self, name: &str, call: &'a ast::Function) -> Result<WindowFunction> {
        if is_aggregate(name) {
            let aggregate = self.aggregate(name, call)?;
            if !aggregate.order.is_empty()
                || aggregate.is_distinct && matches!(aggregate.reduction, Reduction::Join(_))
            {
                return Err(unsupported(&format!(
                    "ORDER BY or DISTINCT inside {name} over a window"
                )));
            }
            return Ok(WindowFunction::Aggregate(aggregate));
        }
        let from_one = |expr| match constant_integer(expr, "a position")? {
            number @ 1.. => Ok(number as usize),
            _ => Err(unsupported("a position below 1")),
        };
        let arguments = self.plain_arguments(call)?;
        Ok(match (name, &arguments[..]) {
            ("row_number", []) => WindowFunction::RowNumber,
            ("rank", []) => WindowFunction::Rank,
            ("dense_rank", []) => WindowFunction::DenseRank,
            ("percent_rank", []) => WindowFunction::PercentRank,
            ("cume_dist", []) => WindowFunction::CumulativeShare,
            ("ntile", [tiles]) => WindowFunction::Tile(from_one(tiles)?),
            ("first_value", [value]) => WindowFunction::Nth(value.clone(), Some(0)),
            ("last_value", [value]) => WindowFunction::Nth(value.clone(), None),
            ("nth_value", [value, nth]) => {
                WindowFunction::Nth(value.clone(), Some(from_one(nth)? - 1))
            }
            ("lag" | "lead", [value, others @ ..]) if others.len() <= 2 => {
                let rows =
                    others.first().map_or(Ok(1), |rows| constant_integer(rows, "an offset"))?;
                let default = others.get(1).cloned().unwrap_or(Expr::null(Ty::Null));
                if super::types::wider(value.ty, default.ty)? != value.ty
                    && !(value.ty.is_integer() && default.ty.is_integer())
                {
                    return Err(unsupported(&format!(
                        "a default of {name} with a wider type than its value"
                    )));
                }
                let rows = if name == "lag" { rows.saturating_neg() } else { rows };
                WindowFunction::Shifted {
                    value: value.clone(),
                    rows,
                    default: converted(default, value.ty)?,
                }
            }
            _ => {
                return Err(unsupported(&format!(
                    "the window function {} with these arguments",
                    quoted(name)
                )));
            }
        })
    }

    fn apply_named(&mut self, name: &'a ast::Ident, window: &mut Window) -> Result<()> {
        let found = self.scope.named_windows.iter().find(|known| is_called(&known.0.value, name));
        let definition = found.ok_or_else(|| {
            self.at(name, Error::usage(format!("there is no window {}", quoted(&name.value))))
        })?;
        self.nested(|binder| match &definition.1 {
            NamedWindowExpr::WindowSpec(spec) => binder.apply_spec(spec, window),
            NamedWindowExpr::NamedWindow(other) => binder.apply_named(other, window),
        })
    }

    fn apply_spec(&mut self, spec: &'a WindowSpec, window: &mut Window) -> Result<()> {
        if let Some(base) = &spec.window_name {
            self.apply_named(base, window)?;
        }
        window.partition.extend(self.exprs(&spec.partition_by)?);
        window.order.extend(self.sort_keys(&spec.order_by)?);
        if let Some(frame) = &spec.window_frame {
            let end = frame.end_bound.as_ref().unwrap_or(&WindowFrameBound::CurrentRow);
            if matches!(frame.start_bound, WindowFrameBound::Following(None))
                || matches!(end, WindowFrameBound::Preceding(None))
            {
                return Err(Error::usage(
                    "a frame cannot start at UNBOUNDED FOLLOWING, or end at UNBOUNDED PRECEDING",
                ));
            }
            window.frame = (
                self.bound(&frame.start_bound, frame.units, &window.order)?,
                self.bound(end, frame.units, &window.order)?,
            );
        }
        Ok(())
    }

    fn bound(
        &mut self,
        bound: &'a WindowFrameBound,
        units: WindowFrameUnits,
        order: &[SortKey],
    ) -> Result<Bound> {
        let (distance, sign) = match (bound, units) {
            (WindowFrameBound::Preceding(None) | WindowFrameBound::Following(None), _) => {
                return Ok(Bound::Unbounded);
            }
            (WindowFrameBound::CurrentRow, WindowFrameUnits::Rows) => return Ok(Bound::Rows(0)),
            (WindowFrameBound::CurrentRow, _) => return Ok(Bound::Peers),
            (WindowFrameBound::Preceding(Some(distance)), _) => (self.expr(distance)?, -1),
            (WindowFrameBound::Following(Some(distance)), _) => (self.expr(distance)?, 1),
        };
        let amount = constant_number(&distance, "a frame's distance")?;
        match (units, order) {
            _ if amount < 0.0 => Err(unsupported("a negative distance in a frame")),
            (WindowFrameUnits::Rows, _) => {
                Ok(Bound::Rows(sign * constant_integer(&distance, "a number of rows")?))
            }
            (WindowFrameUnits::Range, [key])
                if key.expr.ty == Ty::Float
                    || key.expr.ty.is_integer() && distance.ty.is_integer() =>
            {
                Ok(Bound::Range(sign as f64 * amount))
            }
            (WindowFrameUnits::Range, [key]) => {
                Err(misfit("RANGE with this distance", key.expr.ty))
            }
            (WindowFrameUnits::Range, _) => {
                Err(Error::usage("RANGE with a distance needs one key in ORDER BY"))
            }
            (WindowFrameUnits::Groups, _) => Err(unsupported("GROUPS with a distance")),
        }
    }
}
