[(call_expression) (struct_expression)] @call
(macro_invocation macro: (_) @macro (token_tree) @unparsed)
(macro_rule right: (_) @unparsed)
(impl_item trait: (_) @base)
(trait_item bounds: (_ (_) @base))
(arguments [(identifier) (scoped_identifier)] @passed)

[(function_item) (closure_expression) (block) (match_arm) (for_expression) (if_expression)
 (while_expression)] @scope
(impl_item) @object
[(function_item) (struct_item) (enum_item)] @function
(function_item return_type: (_) @returns)

(parameter pattern: (identifier) @parameter type: (_) @type)
(closure_parameters (identifier) @parameter)
(let_declaration pattern: (identifier) @parameter type: (_)? @type value: (_)? @value)
(let_condition pattern: (identifier) @parameter)
(for_expression pattern: (identifier) @parameter)
(tuple_pattern (identifier) @parameter)
(tuple_struct_pattern type: (_) (identifier) @parameter)
(reference_pattern (identifier) @parameter)
(ref_pattern (identifier) @parameter)
(mut_pattern (identifier) @parameter)
(shorthand_field_identifier) @parameter
(struct_item body: (_ (field_declaration name: (_) @field type: (_) @type)))

(use_declaration argument: (_) @imports)
