-- The setups of editors/README.md and of the help, in a Neovim that has nothing else.

local editor = require('support.editor')
local expect = require('support.expect')
local manual = require('support.manual')
local projects = require('support.projects')

local T = {}

local PROBE = [[
vim.cmd.edit('stencils.py')
local is_served = vim.wait(60000, function()
  return #vim.diagnostic.get(0) > 0
end)
vim.cmd.help('haloscope')
io.stdout:write(vim.json.encode({ is_served, vim.fn.exists(':Haloscope'), vim.fn.expand('%:t') }))
]]

---@param command string[]
---@return string output
local function output_of(command)
  local result = vim.system(command, { text = true }):wait(120000)
  assert(result.code == 0, result.stderr)
  return result.stdout or ''
end

---@param configuration string
local function expect_installed(configuration)
  editor.write(projects.GTSCRIPT)
  editor.write({ ['init.lua'] = 'vim.o.loadplugins = true\n' .. configuration, ['probe.lua'] = PROBE })
  local output = output_of({ vim.v.progpath, '--headless', '-n', '-i', 'NONE', '-u', 'init.lua', '-l', 'probe.lua' })
  expect.equal(vim.json.decode(output), { true, 2, 'haloscope.txt' })
end

T['from a checkout'] = function()
  expect_installed(vim.fn.substitute(manual.setup_with('/path/to'), '/path/to/haloscope', manual.REPOSITORY, ''))
end

T['as the help says'] = function()
  local examples = table.concat(manual.help_examples('lua'), '\n')
  local runtimepath = ('vim.opt.runtimepath:append(%q)\n'):format(manual.REPOSITORY .. '/editors/nvim')
  expect_installed(runtimepath .. vim.fn.substitute(examples, '/path/to/haloscope', vim.fn.exepath('haloscope'), ''))
end

-- lazy.nvim is in no registry. It turns Neovim's loading of plugins off, and calls `config` with the clone's folder.
T['by an entry for lazy.nvim'] = function()
  local call = 'vim.o.loadplugins = false\nlocal entry = %s\nentry.config({ dir = %q })'
  expect_installed(call:format(manual.setup_with('plugin.dir'), manual.REPOSITORY))
end

if vim.pack then
  T['from a git URL'] = function()
    -- A repository of the plugin as it is now, committed or not.
    local origin = vim.fn.tempname()
    vim.fn.mkdir(origin .. '/editors', 'p')
    output_of({ 'cp', '-R', manual.REPOSITORY .. '/editors/nvim', origin .. '/editors' })
    local git = { 'git', '-C', origin, '-c', 'user.name=Test', '-c', 'user.email=test@example.invalid' }
    for _, arguments in ipairs({ { 'init' }, { 'add', '.' }, { 'commit', '-m', 'Add' } }) do
      output_of(vim.list_extend(vim.list_slice(git), arguments))
    end
    local example = vim.fn.substitute(manual.setup_with('vim.pack'), 'URL', 'file://' .. origin, '')
    expect_installed('vim.fn.confirm = function() return 1 end\n' .. example)
  end
end

return T
