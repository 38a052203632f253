local editor = require('support.editor')
local expect = require('support.expect')

local T = {}

local HELP = vim.api.nvim_get_runtime_file('doc/haloscope.txt', false)[1]
local TEXT = table.concat(vim.fn.readfile(HELP), '\n')

-- Plugin managers make tags only at the top of a repository, so ours are committed.
T['the tags are current; if not, run :helptags editors/nvim/doc'] = function()
  editor.write({ ['doc/haloscope.txt'] = TEXT })
  vim.cmd('helptags doc')
  expect.equal(vim.fn.readfile(vim.fs.dirname(HELP) .. '/tags'), vim.fn.readfile('doc/tags'))
end

T['every subcommand has its section'] = function()
  local subcommands = vim.fn.getcompletion('Haloscope ', 'cmdline')
  assert(#subcommands > 0)
  for _, name in ipairs(subcommands) do
    vim.cmd.help(':Haloscope-' .. name)
    expect.contains(vim.api.nvim_get_current_line(), ('*:Haloscope-%s*'):format(name))
  end
end

T['every flag is described'] = function()
  for _, flag in ipairs(require('haloscope.flags').NAMES) do
    expect.contains(TEXT, '`' .. flag)
  end
end

T['every link leads to a tag'] = function()
  local links = 0
  for tag in TEXT:gmatch('|([^%s|]+)|') do
    links = links + 1
    vim.cmd.help(tag)
    expect.contains(vim.api.nvim_get_current_line(), '*' .. tag .. '*')
  end
  assert(links > 0)
end

return T
