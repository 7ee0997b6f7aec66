(call_expression) @invoke
[(new_expression) (modifier_invocation)] @call
(inheritance_specifier ancestor: (_) @base)

[(function_definition) (constructor_definition) (modifier_definition)
 (fallback_receive_definition)] @scope
(return_type_definition . (parameter type: (_) @returns))

(parameter type: (_) @type name: (_) @parameter)
(variable_declaration type: (_) @type name: (_) @parameter)
(state_variable_declaration type: (_) @type name: (_) @field)
(struct_member type: (_) @type name: (_) @field)

(import_directive) @imports
