-- Draws the points of a field that one point of the result uses.

-- A wider one would push the table out of the window.
local MAX_SIDE = 15

---@param offset integer
---@return string
local function level(offset)
  return offset == 0 and 'K' or ('K%+d'):format(offset)
end

---@param footprint haloscope.Footprint
---@return string[] rows I runs right and J up.
return function(footprint)
  local points = vim.list_extend(vim.list_slice(footprint.reads), footprint.writes)
  if #points == 0 then
    return {}
  end
  local used, levels = {}, {}
  local west, east, south, north = 0, 0, 0, 0
  for _, point in ipairs(points) do
    local i, j, k = unpack(point)
    used[i .. ',' .. j], levels[k] = true, true
    west, east, south, north = math.min(west, i), math.max(east, i), math.min(south, j), math.max(north, j)
  end
  if math.max(east - west, north - south) >= MAX_SIDE then
    return { 'too wide to draw' }
  end

  local rows = {}
  for j = north, south, -1 do
    local marks = {}
    for i = west, east do
      local is_used = used[i .. ',' .. j]
      marks[#marks + 1] = i == 0 and j == 0 and (is_used and '◆' or '◇') or (is_used and '■' or '·')
    end
    rows[#rows + 1] = table.concat(marks, ' ')
  end
  local offsets = vim.fn.sort(vim.tbl_keys(levels), 'n')
  if not vim.deep_equal(offsets, { 0 }) then
    rows[1] = rows[1] .. '  at ' .. table.concat(vim.tbl_map(level, offsets), ', ')
  end
  return rows
end
