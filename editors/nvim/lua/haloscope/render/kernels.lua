-- The page of `:Haloscope inspect`.

local Page = require('haloscope.render.page')
local draw = require('haloscope.render.footprint')

---@param field haloscope.Field
---@return string
local function type_of(field)
  local dtype = field.dtype or '?'
  if field.shape then
    return ('%s(%s)'):format(dtype, table.concat(field.shape, ', '))
  end
  local dimensions = vim.list_extend(vim.list_slice(field.axes or { '?' }), field.data_dims or {})
  return ('%s[%s]'):format(dtype, table.concat(dimensions, ', '))
end

---@param field haloscope.Field
---@param language string
---@return string
local function boundary_of(field, language)
  local sides = {}
  for index, pair in ipairs(field.access ~= 'none' and field.boundary or {}) do
    local text = pair and ('%d,%d'):format(pair[1], pair[2]) or '?'
    if language == 'gtscript' then
      -- There is a pair for each of I, J and K, also for an axis that the field lacks.
      local axis = ('IJK'):sub(index, index)
      sides[#sides + 1] = vim.list_contains(field.axes or { axis }, axis) and axis .. ' ' .. text or nil
    else
      sides[#sides + 1] = text
    end
  end
  return table.concat(sides, '  ')
end

---@param parameter haloscope.Parameter
---@return string?
local function group_of(parameter)
  return parameter.access == 'none' and 'DiagnosticUnnecessary' or nil
end

---@param page haloscope.Page
---@param kernel haloscope.Kernel
local function add_kernel(page, kernel)
  page:add(('%s (line %d)'):format(kernel.name, kernel.line), 'Title')
  local heading = { 'name', 'access', 'type', 'below,above', group = 'Comment' }
  local rows = { heading }
  for name, field in vim.spairs(kernel.fields) do
    local picture = field.footprint and draw(field.footprint) or {}
    heading[5] = heading[5] or picture[1] and 'footprint'
    local boundary = boundary_of(field, kernel.language)
    rows[#rows + 1] = { name, field.access, type_of(field), boundary, picture[1] or '', group = group_of(field) }
    for index = 2, #picture do
      rows[#rows + 1] = { '', '', '', '', picture[index] }
    end
  end
  for name, scalar in vim.spairs(kernel.parameters) do
    rows[#rows + 1] = { name, scalar.access, scalar.dtype or '?', group = group_of(scalar) }
  end
  page:add_table(#rows > 1 and rows or { { 'no parameters' } })

  if #(kernel.temporaries or {}) > 0 then
    page:add('  temporaries: ' .. table.concat(kernel.temporaries, ', '))
  end
  if (kernel.min_k_size or 0) > 1 then
    page:add(('  needs at least %d levels'):format(kernel.min_k_size))
  end
  if not kernel.complete then
    page:add('  not fully analyzed', 'DiagnosticWarn')
    for _, cause in ipairs(kernel.unresolved) do
      page:add('    ' .. cause, 'DiagnosticWarn')
    end
  end
end

---@param kernels haloscope.Kernel[]
---@return haloscope.Page
return function(kernels)
  local page = Page.new()
  page.is_tabular = true
  for index, kernel in ipairs(kernels) do
    if index > 1 then
      page:add('')
    end
    add_kernel(page, kernel)
  end
  return page
end
