[(call_expression) (composite_literal)] @call
(type_spec type: (struct_type (field_declaration_list (field_declaration !name type: (_) @base))))

(argument_list [(identifier) (selector_expression)] @passed)
(literal_element [(identifier) (selector_expression)] @passed)
(expression_list [(identifier) (selector_expression)] @passed)

[(function_declaration) (method_declaration) (func_literal) (block) (if_statement) (for_statement)
 (expression_switch_statement) (type_switch_statement) (expression_case) (type_case)
 (communication_case) (default_case)] @scope
(function_declaration result: [(parameter_list . (_ type: (_) @returns)) (_simple_type) @returns])
(method_declaration result: [(parameter_list . (_ type: (_) @returns)) (_simple_type) @returns])

(parameter_declaration name: (_) @parameter type: (_) @type)
(variadic_parameter_declaration name: (_) @parameter)
(type_spec type: (struct_type (field_declaration_list (field_declaration name: (_) @field type: (_) @type))))
(type_spec name: (_) @parameter)
(var_spec name: (_) @variable type: (_)? @type)
(var_spec . name: (_) @variable !type value: (_ . (_) @value))
(short_var_declaration left: (_ (identifier) @variable) right: (_) @value)
(short_var_declaration left: (_ . (identifier) @variable) right: (_ . (_) @value))
(range_clause left: (_ (identifier) @variable))
(receive_statement left: (_ (identifier) @variable))
(type_switch_statement alias: (_ (identifier) @variable))

(import_spec) @imports
