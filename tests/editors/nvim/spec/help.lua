local editor = require('support.editor')
local expect = require('support.expect')
local manual = require('support.manual')

local T = {}

-- Plugin managers make tags only at the top of a repository, so ours are committed.
T['the tags are current; if not, run :helptags editors/nvim/doc'] = function()
  editor.write({ ['doc/haloscope.txt'] = manual.HELP })
  vim.cmd('helptags doc')
  expect.equal(vim.fn.readfile(manual.REPOSITORY .. '/editors/nvim/doc/tags'), vim.fn.readfile('doc/tags'))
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
    expect.contains(manual.HELP, '`' .. flag)
  end
end

T['every link leads to a tag'] = function()
  local links = 0
  for tag in manual.HELP:gmatch('|([^%s|]+)|') do
    links = links + 1
    vim.cmd.help(tag)
    expect.contains(vim.api.nvim_get_current_line(), '*' .. tag .. '*')
  end
  assert(links > 0)
end

T['every example of a command runs a kernel'] = function()
  editor.open(manual.REPOSITORY .. '/examples/diffusion/stencils.py')
  for _, example in ipairs(manual.help_examples('vim')) do
    vim.cmd(example)
    editor.float_with('ms median')
  end
end

return T
