//! Type parameters, aliases, unions and template strings.
