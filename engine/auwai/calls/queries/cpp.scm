[(call_expression) (new_expression) (compound_literal_expression)] @call
(declaration
  type: [(type_identifier) (qualified_identifier) (template_type)] @call
  declarator: (init_declarator value: [(argument_list) (initializer_list)]))
(field_initializer . (field_identifier) @call)
(base_class_clause [(type_identifier) (qualified_identifier) (template_type)] @base)
(pointer_expression argument: (qualified_identifier) @passed)

[(lambda_expression) (for_range_loop)] @scope
(function_definition type: (_) @returns)

(parameter_declaration type: (_) @type declarator: [(identifier) @parameter (_ (identifier) @parameter .)])
(optional_parameter_declaration type: (_) @type declarator: [(identifier) @parameter (_ (identifier) @parameter .)])
(for_range_loop type: (_) @type declarator: [(identifier) @parameter (_ (identifier) @parameter .)])
(declaration type: (_) @type declarator: [(identifier) @variable (pointer_declarator declarator: (identifier) @variable)])
(declaration
  type: (_) @type
  declarator: (init_declarator declarator: [(identifier) @variable (_ (identifier) @variable .)] value: (_) @value))
(field_declaration type: (_) @type declarator: [(field_identifier) @field (_ (field_identifier) @field .)])

(using_declaration "namespace" (_) @wildcard)
(using_declaration (qualified_identifier name: (identifier) @variable) @module)
(namespace_alias_definition name: (_) @variable (_) @module)
(alias_declaration name: (_) @variable type: (_ type: (_) @value))
