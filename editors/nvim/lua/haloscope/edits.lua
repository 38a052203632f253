-- Applies an edit of several files, which is only of use as a whole.

local M = {}

---@class haloscope.EditedFile
---@field path string
---@field is_new boolean
---@field version? integer Of the text that the edit was made for, if the file was open.

---@param edit lsp.WorkspaceEdit
---@return haloscope.EditedFile[]
local function files_of(edit)
  local files, created = {}, {}
  for _, change in ipairs(edit.documentChanges or {}) do
    if change.kind == 'create' then
      created[change.uri] = true
    elseif change.textDocument then
      local uri, version = change.textDocument.uri, change.textDocument.version
      files[#files + 1] = { path = vim.uri_to_fname(uri), is_new = created[uri] == true, version = tonumber(version) }
    end
  end
  for uri in vim.spairs(edit.changes or {}) do
    files[#files + 1] = { path = vim.uri_to_fname(uri), is_new = false }
  end
  return files
end

--- Neovim checks the version of the first file only, and stops halfway at a buffer that it cannot change.
---@param file haloscope.EditedFile
---@return string?
local function obstacle_in(file)
  local buffer = vim.fn.bufadd(file.path)
  if not vim.api.nvim_buf_is_loaded(buffer) then
    return nil
  elseif not vim.bo[buffer].modifiable then
    return "is not 'modifiable'"
  elseif file.version and file.version ~= vim.lsp.util.buf_versions[buffer] then
    return 'has changed since the edit was worked out'
  elseif not file.version and vim.bo[buffer].modified then
    return 'has unsaved changes that the server has not seen'
  end
end

---@param edit lsp.WorkspaceEdit
---@param encoding 'utf-8'|'utf-16'|'utf-32'
---@return haloscope.EditedFile[] files
---@return string? obstacle Why nothing was changed.
function M.apply(edit, encoding)
  local files = files_of(edit)
  for _, file in ipairs(files) do
    local obstacle = obstacle_in(file)
    if obstacle then
      return {}, ('%s %s.'):format(vim.fn.fnamemodify(file.path, ':~:.'), obstacle)
    end
  end
  vim.lsp.util.apply_workspace_edit(edit, encoding)
  for _, file in ipairs(files) do
    -- Neovim 0.11 would hide a changed buffer from `:ls`.
    vim.bo[vim.fn.bufadd(file.path)].buflisted = true
  end
  return files
end

return M
