[(call_expression) (new_expression)] @call
(decorator [(identifier) (member_expression)] @call)

(arguments [(identifier) (member_expression)] @passed)
(array (identifier) @passed)
(pair value: [(identifier) (member_expression)] @passed)
(return_statement (identifier) @passed)

(arrow_function) @scope
[(function_declaration) (function_expression) (generator_function_declaration)
 (generator_function) (method_definition)] @scope @object
[(function_declaration) (generator_function_declaration) (class_declaration)] @function

(arrow_function parameter: (identifier) @parameter)
(catch_clause parameter: (identifier) @parameter)
(for_in_statement left: (identifier) @variable)
(array_pattern (identifier) @variable)
(rest_pattern (identifier) @variable)
(assignment_pattern left: (identifier) @variable)
(pair_pattern value: (identifier) @variable)
(shorthand_property_identifier_pattern) @variable

(variable_declarator name: (identifier) @variable value: (_)? @value)
(variable_declarator
  name: (object_pattern (shorthand_property_identifier_pattern) @variable @member)
  value: (_) @value)
(variable_declarator
  name: (object_pattern (pair_pattern key: (property_identifier) @member value: (identifier) @variable))
  value: (_) @value)
(assignment_expression left: (identifier) @variable right: (_) @value)
(assignment_expression left: (member_expression object: (this) property: (_) @field) right: (_) @value)

(import_statement (import_clause (identifier) @variable) source: (_) @module)
(import_statement (import_clause (namespace_import (identifier) @variable)) source: (_) @module)
(import_statement
  (import_clause (named_imports (import_specifier name: (_) @variable @member !alias)))
  source: (_) @module)
(import_statement
  (import_clause (named_imports (import_specifier name: (_) @member alias: (_) @variable)))
  source: (_) @module)

(export_statement "*" source: (_) @wildcard)
(export_statement (namespace_export (identifier) @export) source: (_) @module)
(export_statement (export_clause (export_specifier name: (_) @export @member !alias)) source: (_) @module)
(export_statement (export_clause (export_specifier name: (_) @member alias: (_) @export)) source: (_) @module)
(export_statement (export_clause (export_specifier name: (_) @value alias: (_) @export)) !source)
(export_statement "default" @default value: (_) @value)
(export_statement "default" @default declaration: (_ name: (_) @value))
(assignment_expression
  left: (member_expression) @default right: [(_ name: (_) @value) (identifier) @value (call_expression) @value (new_expression) @value]
  (#eq? @default "module.exports"))
(assignment_expression
  left: (member_expression) @_all right: (object (pair key: (property_identifier) @export value: (_) @value))
  (#eq? @_all "module.exports"))
(assignment_expression
  left: (member_expression object: (_) @_all property: (_) @export) right: (_) @value
  (#any-of? @_all "exports" "module.exports"))
