//! Reads the statements of a specification part.

use haloscope_ir::{Intent, Name, Span};

use super::{
    Attributes, Category, Cursor, Declare, Entity, Error, Expr, ExprKind, Ident, Parsed, Specification, TypeSpec, Use,
};
use crate::text::words;

const ATTRIBUTES: [(&str, Attributes); 29] = [
    ("allocatable", Attributes::ALLOCATABLE),
    ("pointer", Attributes::POINTER),
    ("target", Attributes::TARGET),
    ("save", Attributes::SAVE),
    ("static", Attributes::SAVE),
    ("parameter", Attributes::PARAMETER),
    ("optional", Attributes::OPTIONAL),
    ("value", Attributes::VALUE),
    ("external", Attributes::EXTERNAL),
    ("intrinsic", Attributes::INTRINSIC),
    ("volatile", Attributes::VOLATILE),
    ("asynchronous", Attributes::VOLATILE),
    ("public", Attributes::PUBLIC),
    ("private", Attributes::PRIVATE),
    ("nopass", Attributes::NO_PASS),
    ("codimension", Attributes::PLACED),
    ("device", Attributes::PLACED),
    ("managed", Attributes::PLACED),
    ("pinned", Attributes::PLACED),
    ("shared", Attributes::PLACED),
    ("constant", Attributes::PLACED),
    ("attributes", Attributes::PLACED),
    ("automatic", Attributes::PLACED),
    ("bind", Attributes::VOLATILE),
    ("contiguous", Attributes::empty()),
    ("protected", Attributes::empty()),
    ("deferred", Attributes::empty()),
    ("non_overridable", Attributes::empty()),
    ("texture", Attributes::PLACED),
];

impl Entity {
    fn bare(name: Ident, attributes: Attributes) -> Entity {
        Entity { span: name.span, name, shape: None, length: None, value: None, attributes }
    }
}

impl Declare {
    fn of(entities: Vec<Entity>, span: Span) -> Declare {
        let attributes = Attributes::empty();
        Declare {
            type_spec: None,
            attributes,
            intent: None,
            shape: None,
            interface: None,
            passed_as: None,
            prefix: span,
            has_colons: false,
            entities,
            span,
        }
    }
}

impl Cursor<'_> {
    pub fn specification(mut self) -> Parsed<Specification> {
        let whole = self;
        let listed = |entities: Parsed<Vec<Entity>>, attributes| {
            Ok(Declare { attributes, ..Declare::of(entities?, whole.span()) })
        };
        let keywords = [
            "use",
            "implicit",
            "import",
            "common",
            "equivalence",
            "data",
            "namelist",
            "enumerator",
            "generic",
            "final",
            "parameter",
            "pointer",
            "sequence",
        ];
        let declare = match self.one_of(&keywords) {
            Some("use") => return self.use_statement().map(Specification::Use),
            Some("implicit") => return self.implicit().map(Specification::Implicit),
            Some("import") => return Ok(Specification::Import),
            Some("namelist") => return self.namelists().map(Specification::Namelists),
            Some("enumerator") => {
                return listed(self.after_colons().entities(), Attributes::PARAMETER).map(Specification::Enumerators);
            }
            Some("final") => return Ok(Specification::Generic(Name::default(), self.after_colons().names()?)),
            Some("generic") => {
                let (name, targets) = self.after_colons().split_once("=>").ok_or(Error::Malformed)?;
                return Ok(Specification::Generic(name.text().into(), targets.names()?));
            }
            Some("sequence") => listed(self.finish(Vec::new()), Attributes::empty()),
            Some("common") => listed(self.common(), Attributes::COMMON),
            Some("equivalence") => listed(self.equivalence(), Attributes::EQUIVALENCE),
            Some("data") => listed(Ok(self.initialized_by_data()), Attributes::SAVE),
            Some("parameter") => listed(self.group().unwrap_or(self).entities(), Attributes::PARAMETER),
            Some("pointer") if self.starts_with("(") => listed(self.cray_pointers(), Attributes::empty()),
            _ => whole.declare(),
        };
        declare.map(Specification::Declare)
    }

    pub fn after_colons(self) -> Self {
        self.split_once("::").map_or(self, |(_, after)| after)
    }

    pub fn names(self) -> Parsed<Vec<Ident>> {
        self.items().map(|mut item| item.expect_name().and_then(|name| item.finish(name))).collect()
    }

    pub fn type_spec(&mut self) -> Parsed<Option<TypeSpec>> {
        let start = *self;
        let keywords = [
            "integer",
            "real",
            "logical",
            "character",
            "double precision",
            "complex",
            "double complex",
            "type",
            "class",
            "byte",
        ];
        let Some(keyword) = self.one_of(&keywords) else { return Ok(None) };
        let category = match keyword {
            "integer" | "byte" => Category::Integer,
            "real" | "double precision" => Category::Real,
            "complex" | "double complex" => Category::Complex,
            "logical" => Category::Logical,
            "character" => Category::Character,
            _ => Category::Derived,
        };
        let mut spec = TypeSpec {
            is_double: keyword.starts_with("double"),
            is_polymorphic: keyword == "class",
            ..TypeSpec::plain(category, start.span())
        };
        spec.kind = (keyword == "byte").then(|| Expr::integer(1, spec.span));
        if category == Category::Derived {
            let mut inside = self.group().ok_or(Error::Unknown)?;
            let mut intrinsic = inside;
            let is_derived = inside.starts_with("type") || inside.starts_with("class");
            match if is_derived { Ok(None) } else { intrinsic.type_spec() } {
                Ok(Some(inner)) if intrinsic.is_done() => spec = inner,
                _ => spec.name = inside.name(),
            }
        } else if self.eat("*") {
            if category == Category::Character {
                spec.length = Some(self.length()?);
            } else {
                let bytes = self.number().ok_or(Error::Malformed)?;
                spec.kind =
                    Some(Expr::integer(if category == Category::Complex { bytes / 2 } else { bytes }, spec.span));
            }
        } else if let Some(inside) = self.group() {
            for (position, argument) in inside.arguments()?.into_iter().enumerate() {
                let is_length = argument
                    .keyword
                    .map_or(category == Category::Character && position == 0, |keyword| keyword.name == "len");
                *(if is_length { &mut spec.length } else { &mut spec.kind }) = Some(argument.value);
            }
        }
        Ok(Some(TypeSpec { span: self.since(start).span(), ..spec }))
    }

    /// What follows the `*` of a character length.
    fn length(&mut self) -> Parsed<Expr> {
        let span = self.span();
        self.number().map_or_else(|| self.expect_group()?.expression(), |length| Ok(Expr::integer(length, span)))
    }

    fn declare(mut self) -> Parsed<Declare> {
        let (start, mut declare) = (self, Declare::of(Vec::new(), self.span()));
        declare.type_spec = self.type_spec()?;
        if declare.type_spec.is_none() && self.one_of(&["procedure", "module procedure"]).is_some() {
            declare.attributes = Attributes::EXTERNAL;
            declare.interface = self.group().and_then(|mut inside| inside.name());
        } else if declare.type_spec.is_none() && !self.attribute(&mut declare)? {
            return Err(Error::Unknown);
        }
        if let Some((attributes, _)) = self.split_once("::") {
            let mut attributes = attributes.items().skip(1);
            attributes.try_for_each(|mut item| {
                if item.attribute(&mut declare)? { item.finish(()) } else { Err(Error::Malformed) }
            })?;
            declare.prefix = start.split_once("::").map_or(start, |(before, _)| before).span();
            declare.has_colons = true;
        } else {
            declare.prefix = self.since(start).span();
            self.eat(",");
        }
        let rest = self.after_colons();
        if declare.type_spec.is_some() {
            declare.entities = rest.entities()?;
        } else {
            let is_access = declare.attributes.intersects(Attributes::PUBLIC | Attributes::PRIVATE);
            // Common blocks and operators can be listed among the names.
            let is_name = |item: &Cursor<'_>| !(item.starts_with("/") || is_access && item.text().contains('('));
            declare.entities = rest.items().filter(is_name).map(Cursor::entity).collect::<Parsed<_>>()?;
            declare.attributes.set(Attributes::COMMON, declare.entities.is_empty() && !rest.is_done());
        }
        if declare.type_spec.is_some() && rest.is_done() { Err(Error::Malformed) } else { Ok(declare) }
    }

    fn attribute(&mut self, declare: &mut Declare) -> Parsed<bool> {
        let start = *self;
        if self.keyword("intent") {
            let intents = [("in", Intent::In), ("out", Intent::Out), ("inout", Intent::InOut)];
            let word = self.expect_group()?.text().replace(' ', "");
            let (_, intent) = intents.into_iter().find(|(own, _)| *own == word).ok_or(Error::Malformed)?;
            declare.intent = Some((intent, self.since(start).span()));
        } else if self.keyword("dimension") {
            declare.shape = self.group().map(|inside| inside.expressions()).transpose()?;
        } else if self.keyword("pass") {
            declare.passed_as = self.group().and_then(|mut inside| inside.name());
        } else if let Some((_, attribute)) = ATTRIBUTES.into_iter().find(|(keyword, _)| self.keyword(keyword)) {
            declare.attributes |= attribute;
            self.group().or_else(|| self.bracketed("["));
        } else {
            return Ok(declare.type_spec.is_some() && self.one_of(&["kind", "len"]).is_some());
        }
        Ok(true)
    }

    fn entities(mut self) -> Parsed<Vec<Entity>> {
        let mut entities = Vec::new();
        while !self.is_done() {
            let (mut item, mut rest) = self.split_once(",").unwrap_or_else(|| (self, self.part(0..0)));
            // The old way to give values, as in `INTEGER N(2) /1, 2/`.
            let is_initialized = item.split_once("=").is_none() && item.split_once("/").is_some();
            if is_initialized && let Some((before, values)) = self.split_once("/") {
                (item, rest) = (before, values.split_once("/").ok_or(Error::Malformed)?.1);
                rest.eat(",");
            } else if rest.is_done() && self.text().ends_with(',') {
                return Err(Error::Malformed);
            }
            entities.push_mut(item.entity()?).attributes.set(Attributes::SAVE, is_initialized);
            self = rest;
        }
        Ok(entities)
    }

    fn entity(mut self) -> Parsed<Entity> {
        let span = self.span();
        let mut entity = Entity { span, ..Entity::bare(self.expect_name()?, Attributes::empty()) };
        while !self.is_done() {
            if let Some(inside) = self.group() {
                entity.shape = Some(inside.expressions()?);
            } else if self.bracketed("[").is_some() {
                entity.attributes |= Attributes::PLACED;
            } else if self.eat("*") {
                entity.length = Some(self.length()?);
            } else {
                self.expect(if self.starts_with("=>") { "=>" } else { "=" })?;
                let value = self.take_rest();
                // A table can be larger than the parser takes, and its values do not matter.
                entity.value = Some(match value.expression() {
                    Err(Error::TooLarge) => Expr { kind: ExprKind::Other(Vec::new()), span: value.span() },
                    parsed => parsed?,
                });
            }
        }
        Ok(entity)
    }

    fn use_statement(self) -> Parsed<Use> {
        let mut rest = self.after_colons();
        let module = rest.expect_name()?;
        if !rest.is_done() {
            rest.expect(",")?;
        }
        let mut list = rest;
        let is_only = list.keyword("only") && list.eat(":");
        let mut names = Vec::new();
        for mut item in if is_only { list } else { rest }.items().filter(|item| !item.text().contains('(')) {
            let local = item.expect_name()?;
            let remote = if item.eat("=>") { item.expect_name()?.name } else { local.name.clone() };
            names.push(item.finish((local, remote))?);
        }
        Ok(Use { module, is_only, names })
    }

    fn implicit(mut self) -> Parsed<Vec<(TypeSpec, Vec<[u8; 2]>)>> {
        if self.keyword("none") {
            return Ok(Vec::new());
        }
        let rule = |item: Cursor<'_>| {
            let opening = item.text().rfind('(').ok_or(Error::Malformed)?;
            let spec = item.part(0..opening).type_spec()?.ok_or(Error::Unknown)?;
            let ranges =
                item.part(opening..item.text().len()).expect_group()?.items().map(|range| range.text().as_bytes());
            Ok((spec, ranges.filter_map(|range| Some([*range.first()?, *range.last()?])).collect()))
        };
        self.items().map(rule).collect()
    }

    /// The lists in `/a/ x, y /b/ z`, each with the name before it.
    fn slashed(mut self) -> Vec<(Option<Ident>, Self)> {
        let mut lists = Vec::new();
        while !self.is_done() {
            let mut name = None;
            if let Some((mut inside, rest)) = self.eat("/").then(|| self.split_once("/")).flatten() {
                (name, self) = (inside.name(), rest);
            }
            let length = self.split_once("/").map_or(self.text().len(), |(list, _)| list.text().len());
            lists.push((name, self.part(0..self.text()[..length].trim_end_matches(',').len())));
            self = self.part(length..self.text().len());
        }
        lists
    }

    fn common(self) -> Parsed<Vec<Entity>> {
        self.slashed().into_iter().flat_map(|(_, list)| list.items()).map(Cursor::entity).collect()
    }

    fn namelists(self) -> Parsed<Vec<(Ident, Vec<Ident>)>> {
        self.slashed().into_iter().map(|(name, list)| Ok((name.ok_or(Error::Malformed)?, list.names()?))).collect()
    }

    fn initialized_by_data(self) -> Vec<Entity> {
        let mut names = Vec::new();
        for mut item in self.slashed().into_iter().flat_map(|(_, list)| list.items()) {
            let text = item.text();
            let arrays = words(text).filter(|(at, word)| {
                text[at + word.len()..].trim_start().starts_with('(') && !text[..*at].ends_with('%')
            });
            match item.name() {
                Some(name) => names.push(name),
                None => names.extend(
                    arrays.map(|(at, word)| Ident { name: word.into(), span: item.span_of(at..at + word.len()) }),
                ),
            }
        }
        names.into_iter().map(|name| Entity::bare(name, Attributes::empty())).collect()
    }

    fn equivalence(self) -> Parsed<Vec<Entity>> {
        let sets = self.items().map(|mut set| set.expect_group()).collect::<Parsed<Vec<_>>>()?;
        sets.iter()
            .flat_map(Cursor::items)
            .map(|mut item| Ok(Entity::bare(item.expect_name()?, Attributes::empty())))
            .collect()
    }

    fn cray_pointers(self) -> Parsed<Vec<Entity>> {
        let mut entities = Vec::new();
        for mut pair in self.items() {
            let (pointer, pointee) = pair.expect_group()?.split_once(",").ok_or(Error::Malformed)?;
            entities.push(Entity { attributes: Attributes::CRAY_POINTER, ..pointer.entity()? });
            entities.push(Entity { attributes: Attributes::CRAY_POINTEE, ..pointee.entity()? });
        }
        Ok(entities)
    }
}
