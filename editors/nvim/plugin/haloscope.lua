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

vim.api.nvim_create_user_command('Haloscope', function(call)
  require('haloscope.command').execute(call.fargs)
end, {
  nargs = '+',
  desc = 'Run or inspect a kernel, or move temporaries to a stack',
  complete = function(lead, line, column)
    return require('haloscope.command').complete(lead, line:sub(1, column))
  end,
})
