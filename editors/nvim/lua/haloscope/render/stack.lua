-- The pages of `:Haloscope stack`.

local Page = require('haloscope.render.page')

local M = {}

---@param title string
---@param files haloscope.EditedFile[]
---@return haloscope.Page
function M.applied(title, files)
  local page = Page.new():add(title, 'Title')
  page:add_table(vim.tbl_map(function(file)
    return { file.is_new and 'created' or 'changed', vim.fn.fnamemodify(file.path, ':~:.') }
  end, files))
  return page:add(''):add('The changes are in buffers; :wall saves them.', 'Comment')
end

---@param title string
---@param reason string
---@return haloscope.Page
function M.refusal(title, reason)
  return Page.new():add(title, 'Title'):add(reason, 'DiagnosticError'):add(''):add('Nothing was changed.', 'Comment')
end

return M
