//! Tuples, lists and dictionaries.

use haloscope_ir::operator::Doubt;

use super::object::MAX_ITEMS;
use super::{Arguments, Interpreter, Object};
use crate::eval::Value;

impl Interpreter<'_> {
    /// What iterating gives, or else what any item can be.
    pub fn items(&self, object: &Object) -> Result<Vec<Object>, Doubt> {
        match self.seen_items(object) {
            (items, None) => Ok(items),
            _ => Err(self.heap.doubt(object)),
        }
    }

    /// The items that are known, and what any others can be.
    pub fn seen_items(&self, object: &Object) -> (Vec<Object>, Option<Doubt>) {
        let items = match object {
            Object::Tuple(items) => items.to_vec(),
            &Object::Range([first, step, length]) if length <= MAX_ITEMS as i64 => {
                (0..length).map(|at| Object::int(first + at * step)).collect()
            }
            Object::List(cell) => self.heap.get(*cell).items.clone(),
            Object::Dict(cell) => self.heap.get(*cell).keys.clone(),
            Object::Constant(Value::Str(text)) => text.chars().map(|letter| Object::text(letter.to_string())).collect(),
            Object::Matrix(matrix) => matrix.entries.iter().cloned().map(Object::Term).collect(),
            Object::Equation(_) => vec![object.clone()],
            // Such a short vector is a shape or an extent, whose length tells the rank.
            Object::Constant(Value::Array(own))
                if let Some([size]) = own.shape.as_deref()
                    && let Some(size @ 1..=3) = size.as_int() =>
            {
                vec![Object::NUMBER; size as usize]
            }
            _ => return (Vec::new(), Some(self.heap.doubt(object))),
        };
        self.heap.charge(items.len());
        (items, if let Object::List(cell) | Object::Dict(cell) = object { self.heap.get(*cell).unseen } else { None })
    }

    /// Of a dictionary or a sequence of pairs, with what any others can be.
    pub fn entries(&self, object: &Object) -> (Vec<(Object, Object)>, Option<Doubt>) {
        if let Object::Dict(cell) = object {
            let cell = self.heap.get(*cell);
            self.heap.charge(cell.keys.len());
            return (cell.keys.iter().cloned().zip(cell.items.iter().cloned()).collect(), cell.unseen);
        }
        let pair = |item: &Object| <[Object; 2]>::try_from(self.items(item).ok()?).ok().map(Into::into);
        match self.items(object).ok().and_then(|items| items.iter().map(pair).collect()) {
            Some(entries) => (entries, None),
            None => (Vec::new(), Some(self.heap.doubt(object).max(Doubt::Foreign))),
        }
    }

    pub fn list(&mut self, items: Vec<Object>) -> Object {
        self.heap.list(items, None)
    }

    pub fn dict(&mut self, entries: Vec<(Object, Object)>, is_open: bool) -> Object {
        self.heap.dict(entries, is_open)
    }

    pub fn item(&mut self, object: &Object, key: &Object) -> Option<Object> {
        match (object, key) {
            (Object::Dict(cell), _) => self.heap.get(*cell).get(key).filter(|_| key.is_known()).cloned(),
            (Object::Constant(value), _) if value.is_library("os.environ") => self.environment(key),
            _ => {
                let (items, at) = (self.items(object).ok()?, key.as_int()?);
                items.get(usize::try_from(if at < 0 { at + items.len() as i64 } else { at }).ok()?).cloned()
            }
        }
    }

    /// `None` among the `ends` is one that is left out.
    pub(super) fn slice(&mut self, object: &Object, [start, end, step]: [Option<i64>; 3]) -> Option<Object> {
        let (mut items, step) = (self.items(object).ok()?, step.unwrap_or(1));
        let length = items.len() as i64;
        let place = |own: i64| if own < 0 { own + length } else { own };
        let place = |own: i64| {
            if step < 0 { length - 1 - place(own).clamp(-1, length) } else { place(own) }.clamp(0, length) as usize
        };
        if step < 0 {
            items.reverse();
        }
        let (start, end) = (start.map_or(0, place), end.map_or(items.len(), place));
        let items =
            items.into_iter().take(end).skip(start).step_by(Some(step.unsigned_abs() as usize).filter(|&own| own > 0)?);
        match object {
            Object::List(_) => Some(self.list(items.collect())),
            Object::Tuple(_) | Object::Range(_) => Some(Object::tuple(items)),
            _ => None,
        }
    }

    pub(super) fn set_item(&mut self, object: &Object, key: Object, value: Object) {
        match object {
            Object::Dict(cell) => self.heap.change(*cell).insert(key, value),
            Object::List(cell) => {
                let cell = self.heap.change(*cell);
                let at = key.as_int().filter(|_| cell.unseen.is_none());
                let at = at.and_then(|at| usize::try_from(if at < 0 { at + cell.items.len() as i64 } else { at }).ok());
                match at.and_then(|at| cell.items.get_mut(at)) {
                    Some(item) => *item = value,
                    None => cell.forget(),
                }
            }
            _ => self.heap.escape(&value),
        }
    }

    pub(super) fn concatenated(&mut self, left: &Object, right: &Object) -> Object {
        let [(mut items, unseen), (more, more_unseen)] = [left, right].map(|own| self.seen_items(own));
        items.extend(more);
        match (left, right, unseen.max(more_unseen)) {
            (Object::Tuple(_), Object::Tuple(_), _) => Object::tuple(items),
            (.., unseen) => self.heap.list(items, unseen),
        }
    }

    pub(super) fn container_method(&mut self, object: &Object, name: &str, arguments: &Arguments) -> Option<Object> {
        let values = arguments.values()?;
        match (object, name, &values[..]) {
            (Object::List(cell) | Object::Dict(cell), "copy", []) => {
                let copy = self.heap.add(self.heap.get(*cell).clone());
                return Some(if matches!(object, Object::List(_)) { Object::List(copy) } else { Object::Dict(copy) });
            }
            (Object::List(cell), "append", [item]) => self.heap.change(*cell).extend(vec![item.clone()], None),
            (Object::List(cell), "extend", [more]) => {
                let (items, unseen) = self.seen_items(more);
                self.heap.change(*cell).extend(items, unseen);
            }
            (Object::List(cell), "insert", [at, item]) => {
                let (at, cell) = (usize::try_from(at.as_int()?).ok()?, self.heap.change(*cell));
                cell.extend(vec![item.clone()], None);
                cell.items
                    .get_mut(at..)
                    .filter(|rest| !rest.is_empty())
                    .into_iter()
                    .for_each(|rest| rest.rotate_right(1));
            }
            (Object::List(_) | Object::Tuple(_), "index", [item]) => {
                let items = self.items(object).ok().filter(|items| items.iter().all(Object::is_known))?;
                return Some(Object::int(items.iter().position(|own| own == item).map(|at| at as i64)));
            }
            (Object::Dict(cell), "update", [] | [_]) => {
                let (mut entries, unseen) = values.first().map_or((Vec::new(), None), |other| self.entries(other));
                entries
                    .extend(arguments.keywords.iter().map(|(key, own)| (Object::text(key.clone()), own.value.clone())));
                let cell = self.heap.change(*cell);
                if unseen.or(arguments.unseen[1]).is_some() {
                    cell.forget();
                }
                entries.into_iter().for_each(|(key, value)| cell.insert(key, value));
            }
            (Object::Dict(id), "get" | "pop" | "setdefault", [key, default @ ..]) if key.is_known() => {
                let (cell, default) = (self.heap.get(*id), default.first().cloned().unwrap_or(Object::NONE));
                let unseen = cell.unseen.map(|doubt| Object::Unknown(doubt.max(self.heap.doubt(&default))));
                let found = cell.get(key).cloned().or(unseen).unwrap_or(default);
                match (name, cell.keys.iter().position(|own| own == key)) {
                    ("setdefault", None) => self.heap.change(*id).insert(key.clone(), found.clone()),
                    ("pop", Some(at)) => {
                        _ = (self.heap.change(*id).keys.remove(at), self.heap.change(*id).items.remove(at))
                    }
                    _ => {}
                }
                return Some(found);
            }
            (Object::Dict(_), "keys" | "values" | "items", []) => {
                let (entries, None) = self.entries(object) else {
                    return Some(Object::Unknown(self.heap.doubt(object)));
                };
                return Some(Object::tuple(entries.into_iter().map(|(key, value)| match name {
                    "keys" => key,
                    "values" => value,
                    _ => Object::tuple([key, value]),
                })));
            }
            _ => return None,
        }
        Some(Object::NONE)
    }
}
