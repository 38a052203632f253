-- The configuration that the help file gives, and the tests' own modules.

vim.opt.runtimepath:append({ vim.fs.abspath('editors/nvim'), vim.fs.abspath('tests/editors/nvim') })
vim.lsp.enable('haloscope')

-- `nvim -l` would leave plugins out.
vim.o.loadplugins = true
