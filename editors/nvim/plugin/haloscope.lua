if vim.g.loaded_haloscope then
  return
end
vim.g.loaded_haloscope = true

if vim.fn.has('nvim-0.11') == 0 then
  vim.notify('haloscope needs Neovim 0.11 or later', vim.log.levels.ERROR)
  return
end

-- Neovim has no file type for CUDA Fortran or for Fortran 2018. One that the user has chosen stays.
for _, extension in ipairs({ 'cuf', 'CUF', 'f18', 'F18' }) do
  if not vim.filetype.match({ filename = 'kernel.' .. extension }) then
    vim.filetype.add({ extension = { [extension] = 'fortran' } })
  end
end

-- On Linux, Neovim watches no files for a server, and these are not among its documents.
vim.api.nvim_create_autocmd('BufWritePost', {
  group = vim.api.nvim_create_augroup('haloscope', {}),
  pattern = { 'haloscope.toml', 'pyproject.toml', '.gitignore' },
  callback = function(event)
    local change = { uri = vim.uri_from_bufnr(event.buf), type = vim.lsp.protocol.FileChangeType.Changed }
    for _, client in ipairs(vim.lsp.get_clients({ name = 'haloscope' })) do
      client:notify('workspace/didChangeWatchedFiles', { changes = { change } })
    end
  end,
})

vim.api.nvim_create_user_command('Haloscope', function(call)
  require('haloscope.command').execute(call.fargs)
end, {
  nargs = '+',
  desc = 'Run or inspect a kernel, or move temporaries to a stack',
  complete = function(lead, line, column)
    return require('haloscope.command').complete(lead, line:sub(1, column))
  end,
})
