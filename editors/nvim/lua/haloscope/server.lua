-- Requests to the language server.

local message = require('haloscope.message')

local M = {}

-- Completion blocks the editor, so it does not wait for a busy server.
local PATIENCE_MS = 1000

---@class haloscope.Request
---@field method vim.lsp.protocol.Method.ClientToServer.Request
---@field params table

--- JSON's null is `vim.NIL`, which is true. This drops it from objects, and makes it false in lists.
---@param value any
---@return any
function M.without_nulls(value)
  if type(value) ~= 'table' then
    return value
  end
  local copy = {}
  for key, item in pairs(value) do
    if item ~= vim.NIL then
      copy[key] = M.without_nulls(item)
    elseif type(key) == 'number' then
      copy[key] = false
    end
  end
  return copy
end

---@param name string
---@param argument? table
---@return haloscope.Request
function M.command(name, argument)
  return { method = 'workspace/executeCommand', params = { command = name, arguments = { argument } } }
end

---@param source haloscope.Source
---@param kind string
---@param position lsp.Position
---@return haloscope.Request
function M.code_actions(source, kind, position)
  local params = {
    textDocument = { uri = source.uri },
    range = { start = position, ['end'] = position },
    context = { diagnostics = {}, only = { kind }, triggerKind = vim.lsp.protocol.CodeActionTriggerKind.Invoked },
  }
  return { method = 'textDocument/codeAction', params = params }
end

--- Calls one of the two callbacks, unless the request is cancelled first.
---@param client vim.lsp.Client
---@param request haloscope.Request
---@param on_answer fun(answer: any)
---@param on_failure? fun(reason: string) By default, shows the reason.
---@return fun() cancel Does nothing once the request has ended.
function M.ask(client, request, on_answer, on_failure)
  on_failure = on_failure or message.error
  local is_pending = true
  local watch ---@type integer

  ---@return boolean was_pending
  local function finish()
    if not is_pending then
      return false
    end
    is_pending = false
    vim.api.nvim_del_autocmd(watch)
    return true
  end

  -- Neovim never calls the handlers of a server that has died.
  watch = vim.api.nvim_create_autocmd('LspDetach', {
    callback = function()
      if client:is_stopped() and finish() then
        vim.schedule_wrap(on_failure)('the server has stopped')
      end
    end,
  })

  -- With no buffer named, Neovim first sends the pending edits of every buffer, and a kernel's helpers are among them.
  local is_sent, id = client:request(request.method, request.params, function(err, answer)
    if not finish() then
      return
    elseif err then
      on_failure(err.message)
    else
      on_answer(answer)
    end
  end)
  if not is_sent and finish() then
    on_failure('the server has stopped')
  end

  return function()
    if finish() and id then
      client:cancel_request(id)
    end
  end
end

---@param client vim.lsp.Client
---@param request haloscope.Request
---@return any? answer Nil if the request fails, or takes too long.
function M.ask_now(client, request)
  local response = client:request_sync(request.method, request.params, PATIENCE_MS)
  return response and response.result
end

return M
