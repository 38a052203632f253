-- The kernels of a file, and the choice of one.

local message = require('haloscope.message')
local server = require('haloscope.server')

local M = {}

---@param source haloscope.Source
---@return haloscope.Request
local function inspection(source)
  return server.command('haloscope.inspect', { uri = source.uri })
end

---@param kernel haloscope.Kernel
---@param name string
---@return boolean
function M.is_named(kernel, name)
  return kernel.name == (kernel.language == 'fortran' and name:lower() or name)
end

--- For completion, which cannot wait for a callback.
---@param source haloscope.Source
---@return haloscope.Kernel[]
function M.list_now(source)
  local answer = server.ask_now(source.client, inspection(source))
  return answer and server.without_nulls(answer).kernels or {}
end

---@param source haloscope.Source
---@return string[]
function M.names_now(source)
  return vim.tbl_map(function(kernel)
    return kernel.name
  end, M.list_now(source))
end

--- Finds the kernels of that name, or with no name all. If there is none, it says so instead.
---@param source haloscope.Source
---@param name? string
---@param on_found fun(kernels: haloscope.Kernel[])
function M.find(source, name, on_found)
  server.ask(source.client, inspection(source), function(answer)
    local found = vim.tbl_filter(function(kernel)
      return not name or M.is_named(kernel, name)
    end, server.without_nulls(answer).kernels)
    if #found == 0 then
      return message.warn(name and ('this file has no kernel `%s`'):format(name) or 'this file has no kernel')
    end
    on_found(found)
  end)
end

--- As `find`, but asks the user which one if there are several.
---@param source haloscope.Source
---@param name? string
---@param on_chosen fun(kernel: haloscope.Kernel)
function M.choose(source, name, on_chosen)
  M.find(source, name, function(found)
    if #found == 1 then
      return on_chosen(found[1])
    end
    vim.ui.select(found, {
      prompt = 'Kernel:',
      format_item = function(kernel)
        return ('%s (line %d)'):format(kernel.name, kernel.line)
      end,
    }, function(kernel)
      if kernel then
        on_chosen(kernel)
      end
    end)
  end)
end

return M
