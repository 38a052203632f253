-- `:Haloscope run [KERNEL] [FLAGS]`, and the runs that code actions start.

local flags = require('haloscope.flags')
local kernels = require('haloscope.kernels')
local message = require('haloscope.message')
local render = require('haloscope.render.run')
local server = require('haloscope.server')
local window = require('haloscope.window')

local M = {}

local KIND = 'source.run.haloscope'

--- The server offers a run anywhere in a kernel, so its actions tell which one a position is in.
---@param actions? lsp.CodeAction[]
---@return haloscope.Launch?
local function launch_in(actions)
  return vim.tbl_get(server.without_nulls(actions) or {}, 1, 'command', 'arguments', 1)
end

--- The server sums up each run in a message, which would repeat the window and ask for a key press.
---@param text string
---@return boolean
function M.is_summary(text)
  return text:find('^%S+ ran on ') ~= nil or vim.startswith(text, 'The kernel did not run')
end

--- Runs a kernel for as long as its window is open.
---@param client vim.lsp.Client
---@param launch haloscope.Launch
function M.launch(client, launch)
  local results = window.open('run', render.waiting(launch))
  local cancel = server.ask(client, server.command('haloscope.run', launch), function(answer)
    results:show(render.answer(launch, server.without_nulls(answer)))
  end, function(reason)
    results:show(render.failure(launch, reason))
  end)
  results:on_close(cancel)
end

---@param source haloscope.Source
---@param words string[]
function M.execute(source, words)
  local launch, problem = flags.parse(words)
  if problem then
    return message.error(problem)
  end

  ---@param name string
  ---@param line? integer
  local function start(name, line)
    launch.uri, launch.kernel, launch.line = source.uri, name, line
    M.launch(source.client, launch)
  end

  local function choose()
    kernels.choose(source, launch.kernel, function(kernel)
      start(kernel.name, kernel.line)
    end)
  end

  if launch.kernel then
    return choose()
  end
  server.ask(source.client, server.code_actions(source, KIND, source.cursor), function(actions)
    local at_cursor = launch_in(actions)
    if at_cursor then
      start(at_cursor.kernel, at_cursor.line)
    else
      choose()
    end
  end)
end

---@param source haloscope.Source
---@return string[]
local function executors(source)
  local names = { 'auto' }
  local devices = server.ask_now(source.client, server.command('haloscope.devices'))
  for _, executor in ipairs(devices and devices.executors or {}) do
    names[#names + 1] = executor.available and executor.name or nil
  end
  return names
end

---@param source haloscope.Source
---@param name? string By default the kernel at the cursor, or else all.
---@return string[]
local function parameters(source, name)
  if not name then
    local at_cursor = launch_in(server.ask_now(source.client, server.code_actions(source, KIND, source.cursor)))
    name = at_cursor and at_cursor.kernel
  end
  local starts = {}
  for _, kernel in ipairs(kernels.list_now(source)) do
    if not name or kernels.is_named(kernel, name) then
      for parameter in pairs(vim.tbl_extend('keep', kernel.fields, kernel.parameters)) do
        starts[#starts + 1] = parameter .. '='
      end
    end
  end
  return vim.fn.sort(starts)
end

---@param source haloscope.Source
---@param words string[]
---@param lead string
---@return string[]
function M.complete(source, words, lead)
  local previous, kernel = words[#words], flags.parse(words).kernel
  if previous == '--executor' then
    return executors(source)
  elseif previous == '--arg' then
    return parameters(source, kernel)
  elseif flags.takes_value(previous) then
    return {}
  elseif kernel or vim.startswith(lead, '-') then
    return flags.NAMES
  end
  return kernels.names_now(source)
end

return M
