-- The lines of editors/README.md, in a Neovim that has nothing else.

local editor = require('support.editor')
local expect = require('support.expect')
local projects = require('support.projects')

local T = {}

local REPOSITORY = vim.fn.fnamemodify(vim.api.nvim_get_runtime_file('lsp/haloscope.lua', false)[1], ':h:h:h:h')
local README = table.concat(vim.fn.readfile(REPOSITORY .. '/editors/README.md'), '\n')

local PROBE = [[
vim.cmd.edit('stencils.py')
local is_served = vim.wait(60000, function()
  return #vim.diagnostic.get(0) > 0
end)
vim.cmd.help('haloscope')
io.stdout:write(vim.json.encode({ is_served, vim.fn.exists(':Haloscope'), vim.fn.expand('%:t') }))
]]

---@param part string
---@return string
local function example_with(part)
  for example in README:gmatch('```lua\n(.-)```') do
    if example:find(part, 1, true) then
      return example
    end
  end
  error('no example has ' .. part)
end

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
  expect_installed(vim.fn.substitute(example_with('/path/to'), '/path/to/haloscope', REPOSITORY, ''))
end

if vim.pack then
  T['from a git URL'] = function()
    -- A repository of the plugin as it is now, committed or not.
    local origin = vim.fn.tempname()
    vim.fn.mkdir(origin .. '/editors', 'p')
    output_of({ 'cp', '-R', REPOSITORY .. '/editors/nvim', origin .. '/editors' })
    output_of({ 'git', '-C', origin, 'init' })
    output_of({ 'git', '-C', origin, 'add', '.' })
    output_of({
      'git',
      '-C',
      origin,
      '-c',
      'user.name=Test',
      '-c',
      'user.email=test@example.org',
      'commit',
      '-m',
      'Add',
    })
    local example = vim.fn.substitute(example_with('vim.pack'), 'URL', 'file://' .. origin, '')
    expect_installed('vim.fn.confirm = function() return 1 end\n' .. example)
  end
end

return T
