//! The statements about tables.

use super::{
    ast::{Plain, Setting, Word},
    lexer::Class,
    parser::Parser,
};
use crate::Result;
use weir_spec::Type;

#[derive(Clone, Debug)]
pub enum TableCommand {
    Create(Box<Create>),
    AddPartition {
        table: Word,
        partition: ListPartition,
        if_absent: bool,
    },
    /// Brings back a partition of values that was dropped.
    RestorePartition {
        table: Word,
        partition: PartitionName,
    },
    DropPartition {
        table: Word,
        partition: PartitionName,
        if_present: bool,
        purge: bool,
    },
    SetProto {
        table: Word,
        file: Word,
        options: Vec<Setting>,
    },
    Drop {
        table: Word,
        if_present: bool,
        purge: bool,
    },
    ShowTables,
    ShowPartitions(Word),
}

#[derive(Clone, Debug)]
pub struct Create {
    pub table: Word,
    pub if_absent: bool,
    pub partitioning: Option<Partitioning>,
    pub options: Vec<Setting>,
    pub location: Option<Word>,
}

#[derive(Clone, Debug)]
pub enum Partitioning {
    List(Word, Vec<ListPartition>),
    /// A column that the message lacks has a type.
    ByValue(Vec<(Word, Option<Type>)>),
}

#[derive(Clone, Debug)]
pub struct ListPartition {
    pub name: Word,
    /// Empty for `default`.
    pub values: Vec<PartitionValue>,
}

/// `None` is NULL.
pub type PartitionValue = Option<Plain>;

#[derive(Clone, Debug)]
pub enum PartitionName {
    Named(Word),
    ByValue(Vec<(Word, PartitionValue)>),
}

#[derive(Clone, Debug)]
pub struct Insert {
    pub table: Word,
    pub overwrites: bool,
    pub partition: Option<PartitionName>,
}

impl TableCommand {
    pub fn table(&self) -> Option<&Word> {
        match self {
            TableCommand::Create(create) => Some(&create.table),
            TableCommand::AddPartition { table, .. }
            | TableCommand::RestorePartition { table, .. }
            | TableCommand::DropPartition { table, .. }
            | TableCommand::SetProto { table, .. }
            | TableCommand::Drop { table, .. }
            | TableCommand::ShowPartitions(table) => Some(table),
            TableCommand::ShowTables => None,
        }
    }

    pub fn only_shows(&self) -> bool {
        matches!(self, TableCommand::ShowTables | TableCommand::ShowPartitions(_))
    }
}

impl Parser<'_> {
    /// In small letters.
    pub fn table_name(&mut self) -> Result<Word> {
        let name = self.take(&[Class::Word, Class::QuotedName], "a table, or a path in quotes")?;
        if self.sees(".") || self.sees("/") {
            return Err(self
                .expected("the end of the table's name")
                .hint("a file's name goes in quotes: \"flows.csv\""));
        }
        Ok(Word { value: weir_spec::fold_case(&name.value), ..name })
    }

    pub fn insert(&mut self) -> Result<Insert> {
        let overwrites = self.eat("overwrite");
        if !overwrites && !self.eat("into") {
            return Err(self.expected("`into` or `overwrite`"));
        }
        self.eat("table");
        let table = self.table_name()?;
        let partition = self.eat("partition").then(|| self.partition_name()).transpose()?;
        Ok(Insert { table, overwrites, partition })
    }

    /// What follows the statement's first word.
    pub fn table_command(&mut self, verb: &str) -> Result<TableCommand> {
        match verb {
            "show" if self.eat("tables") => Ok(TableCommand::ShowTables),
            "show" if self.eat("partitions") => Ok(TableCommand::ShowPartitions(self.table_name()?)),
            "show" => Err(self.expected("`tables` or `partitions`")),
            _ if !self.eat("table") => Err(self.expected("`table`")),
            "create" => Ok(TableCommand::Create(Box::new(self.create()?))),
            "drop" => {
                let (if_present, table) = (self.eat("if exists"), self.table_name()?);
                Ok(TableCommand::Drop { table, if_present, purge: self.eat("purge") })
            }
            _ => self.alter(),
        }
    }

    fn create(&mut self) -> Result<Create> {
        let (if_absent, table) = (self.eat("if not exists"), self.table_name()?);
        let (mut create, mut is_stored) =
            (Create { table, if_absent, partitioning: None, options: Vec::new(), location: None }, false);
        loop {
            if create.partitioning.is_none() && (self.eat("partition by") || self.eat("partitioned by")) {
                create.partitioning = Some(self.partitioning()?);
            } else if create.location.is_none() && self.eat("location") {
                create.location = Some(self.path()?);
            } else if !is_stored && self.eat("stored as") {
                is_stored = self.eat("protobuf") || self.expect("pb").map(|()| true)?;
            } else if create.options.is_empty() && self.sees("with") {
                create.options = self.options()?;
            } else if is_stored {
                return Ok(create);
            } else {
                return Err(self
                    .expected("`stored as pb`")
                    .hint("a table's columns are the fields of its message, in a .proto file"));
            }
        }
    }

    fn partitioning(&mut self) -> Result<Partitioning> {
        if !self.eat("list") {
            let column = |parser: &mut Self| {
                Ok((
                    parser.simple_name()?,
                    (parser.peek().class == Class::Word).then(|| parser.type_name()).transpose()?,
                ))
            };
            return self.in_parentheses(|parser| parser.list(column)).map(Partitioning::ByValue);
        }
        let column = self.in_parentheses(Self::simple_name)?;
        Ok(Partitioning::List(column, self.in_parentheses(|parser| parser.list(Self::list_partition))?))
    }

    fn list_partition(&mut self) -> Result<ListPartition> {
        self.expect("partition")?;
        let name = self.table_name()?;
        if name.value == "default" {
            return Ok(ListPartition { name, values: Vec::new() });
        }
        self.expect("values")?;
        self.eat("in");
        Ok(ListPartition { name, values: self.in_parentheses(|parser| parser.list(Self::partition_value))? })
    }

    fn partition_value(&mut self) -> Result<PartitionValue> {
        if self.ahead(1).class == Class::Text && (self.sees("date") || self.sees("timestamp")) {
            self.next();
        }
        if self.eat("null") { Ok(None) } else { self.plain().map(Some) }
    }

    fn partition_name(&mut self) -> Result<PartitionName> {
        if !self.sees("(") {
            return self.table_name().map(PartitionName::Named);
        }
        let pair = |parser: &mut Self| {
            Ok((parser.simple_name()?, parser.expect("=").and_then(|()| parser.partition_value())?))
        };
        self.in_parentheses(|parser| match parser.ahead(1).is("=") {
            true => parser.list(pair).map(PartitionName::ByValue),
            false => parser.table_name().map(PartitionName::Named),
        })
    }

    fn alter(&mut self) -> Result<TableCommand> {
        let table = self.table_name()?;
        if self.eat("add") {
            let if_absent = self.eat("if not exists");
            if self.sees("partition (") && self.eat("partition") {
                return Ok(TableCommand::RestorePartition { table, partition: self.partition_name()? });
            }
            let partition =
                if self.sees("(") { self.in_parentheses(Self::list_partition)? } else { self.list_partition()? };
            Ok(TableCommand::AddPartition { table, partition, if_absent })
        } else if self.eat("drop") {
            let if_present = self.eat("if exists");
            let partition = self.expect("partition").and_then(|()| self.partition_name())?;
            Ok(TableCommand::DropPartition { table, partition, if_present, purge: self.eat("purge") })
        } else if self.eat("set proto") {
            Ok(TableCommand::SetProto { table, file: self.path()?, options: self.options()? })
        } else {
            Err(self.expected("`add partition`, `drop partition` or `set proto`"))
        }
    }
}
