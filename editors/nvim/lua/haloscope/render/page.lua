-- Lines for the results window. They are plain text, so nothing in a source file is taken for markup.

---@class haloscope.Page
---@field lines string[]
---@field highlights table<integer, string> Highlight groups, by line number.
---@field is_tabular? boolean Its lines must not wrap.
local Page = {}
Page.__index = Page

---@return haloscope.Page
function Page.new()
  return setmetatable({ lines = {}, highlights = {} }, Page)
end

---@param text string One line or several.
---@param group? string
---@return haloscope.Page
function Page:add(text, group)
  for line in vim.gsplit(text, '\r?\n') do
    self.lines[#self.lines + 1] = line
    self.highlights[#self.lines] = group
  end
  return self
end

--- Adds indented rows, with their columns aligned.
---@param rows { [integer]: string, group?: string }[]
function Page:add_table(rows)
  local widths = {}
  for _, row in ipairs(rows) do
    for column, cell in ipairs(row) do
      widths[column] = math.max(widths[column] or 0, vim.api.nvim_strwidth(cell))
    end
  end
  for _, row in ipairs(rows) do
    local line = ''
    for column, cell in ipairs(row) do
      line = line .. '  ' .. cell .. (' '):rep(widths[column] - vim.api.nvim_strwidth(cell))
    end
    self:add((line:gsub('%s+$', '')), row.group)
  end
end

return Page
