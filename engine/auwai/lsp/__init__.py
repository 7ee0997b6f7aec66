"""`auwai lsp`: a language server, in front of one sitting."""
