-- `:Haloscope stack [DRIVER]`

local edits = require('haloscope.edits')
local kernels = require('haloscope.kernels')
local message = require('haloscope.message')
local render = require('haloscope.render.stack')
local server = require('haloscope.server')
local window = require('haloscope.window')

local M = {}

local KIND = 'refactor.rewrite.stack'

---@param client vim.lsp.Client
---@param action lsp.CodeAction
local function apply(client, action)
  ---@param reason string
  local function refuse(reason)
    window.open('stack', render.refusal(action.title, reason))
  end

  ---@param resolved lsp.CodeAction
  local function apply_resolved(resolved)
    if type(resolved.disabled) == 'table' then
      return refuse(resolved.disabled.reason)
    elseif type(resolved.edit) ~= 'table' then
      return refuse('There is nothing to move.')
    end
    local files, obstacle = edits.apply(resolved.edit, client.offset_encoding)
    if obstacle then
      return refuse(obstacle)
    end
    window.open('stack', render.applied(action.title, files))
  end

  if type(action.edit) == 'table' or type(action.disabled) == 'table' then
    apply_resolved(action)
  else
    server.ask(client, { method = 'codeAction/resolve', params = action }, apply_resolved, refuse)
  end
end

---@param source haloscope.Source
---@param position lsp.Position
---@param if_none string What to say if the server offers nothing there.
local function transform_at(source, position, if_none)
  server.ask(source.client, server.code_actions(source, KIND, position), function(actions)
    if type(actions) ~= 'table' or #actions == 0 then
      return message.warn(if_none)
    elseif #actions == 1 then
      return apply(source.client, actions[1])
    end
    -- An automatic array can be under several drivers.
    vim.ui.select(actions, {
      prompt = 'Driver:',
      format_item = function(action)
        return action.title
      end,
    }, function(action)
      if action then
        apply(source.client, action)
      end
    end)
  end)
end

---@param source haloscope.Source
---@param words string[]
function M.execute(source, words)
  if #words > 1 then
    return message.error('stack takes at most one driver')
  elseif #words == 0 then
    return transform_at(source, source.cursor, 'nothing to move here; see :help :Haloscope-stack')
  end
  kernels.choose(source, words[1], function(driver)
    local first_line = { line = driver.line - 1, character = 0 }
    transform_at(source, first_line, ('nothing to move under `%s`'):format(driver.name))
  end)
end

---@param source haloscope.Source
---@param words string[]
---@return string[]
function M.complete(source, words)
  local names = {}
  for _, kernel in ipairs(#words == 0 and kernels.list_now(source) or {}) do
    names[#names + 1] = kernel.language == 'fortran' and kernel.name or nil
  end
  return names
end

return M
