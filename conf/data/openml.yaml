# A dataset from OpenML: give its number as data.id
id: ???
