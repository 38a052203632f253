-- The pages of a run.

local Page = require('haloscope.render.page')

local M = {}

local SEVERITY_GROUPS = { error = 'DiagnosticError', warning = 'DiagnosticWarn', hint = 'DiagnosticHint' }

---@param value? number JSON has null for what is not finite.
---@return string
local function number(value)
  return value and ('%.6g'):format(value) or 'not finite'
end

---@param report haloscope.Report
---@return string[]
local function generated_names(report)
  local names = vim.list_slice(report.generated.fields)
  for name, value in vim.spairs(report.generated.scalars) do
    names[#names + 1] = ('%s = %s'):format(name, number(value))
  end
  return names
end

---@param comparison haloscope.Comparison
---@return table row
local function comparison_row(comparison)
  local subject = ('%s against %s'):format(comparison.field, comparison.against)
  local largest = 'largest error ' .. number(comparison.max_abs_error)
  if comparison.mismatches == 0 then
    return { 'matches', ('%s: %s'):format(subject, largest), group = 'DiagnosticOk' }
  end
  local text = ('%s: %d of %d values, %s'):format(subject, comparison.mismatches, comparison.values, largest)
  return { 'differs', text, group = 'DiagnosticError' }
end

---@param page haloscope.Page
---@param report haloscope.Report
local function add_report(page, report)
  page:add(('%s on %s (%s)'):format(report.kernel, report.executor, report.device), 'Title')
  local rows = { { 'domain', table.concat(report.domain, ' × ') .. (report.default_domain and ' (default)' or '') } }
  local generated = generated_names(report)
  if #generated > 0 then
    rows[#rows + 1] = { 'random', ('%s (seed %d)'):format(table.concat(generated, ', '), report.seed) }
  end
  rows[#rows + 1] = { 'build', ('%.0f ms%s'):format(report.build_ms, report.cached and ' (cached)' or '') }
  local bandwidth = report.gb_per_s and (', %.1f GB/s'):format(report.gb_per_s) or ''
  if report.bandwidth_share then
    bandwidth = bandwidth .. (' (%.0f%% of a plain copy)'):format(100 * report.bandwidth_share)
  end
  rows[#rows + 1] = { 'time', ('%.3f ms median, %.3f ms least%s'):format(report.median_ms, report.min_ms, bandwidth) }
  for name, output in vim.spairs(report.outputs) do
    local text = ('%s: min %s, max %s, mean %s'):format(
      name,
      number(output.min),
      number(output.max),
      number(output.mean)
    )
    local nan = output.nan > 0 and (', %d NaN'):format(output.nan) or nil
    rows[#rows + 1] = { 'output', text .. (nan or ''), group = nan and 'DiagnosticWarn' }
  end
  vim.list_extend(rows, vim.tbl_map(comparison_row, report.comparisons))
  page:add_table(rows)
end

---@param page haloscope.Page
---@param finding haloscope.Finding
local function add_finding(page, finding)
  page:add('')
  page:add(('%s[%s]: %s'):format(finding.severity, finding.code, finding.message), SEVERITY_GROUPS[finding.severity])
  page:add(('  %s:%d'):format(vim.fs.basename(finding.path), finding.line), 'Comment')
  if finding.help then
    page:add('  help: ' .. finding.help)
  end
end

---@param launch haloscope.Launch
---@return haloscope.Page
local function did_not_run(launch)
  return Page.new():add(('%s did not run'):format(launch.kernel or 'The kernel'), 'Title')
end

---@param launch haloscope.Launch
---@return haloscope.Page
function M.waiting(launch)
  local heading = ('Running %s…'):format(launch.kernel or 'the kernel')
  return Page.new():add(heading, 'Title'):add('Closing this window (q) cancels the run.', 'Comment')
end

---@param launch haloscope.Launch
---@param answer haloscope.Report|haloscope.Refusal
---@return haloscope.Page
function M.answer(launch, answer)
  local page = Page.new()
  if answer.median_ms then
    add_report(page, answer --[[@as haloscope.Report]])
  else
    page = did_not_run(launch)
  end
  for _, finding in ipairs(answer.diagnostics) do
    add_finding(page, finding)
  end
  return page
end

---@param launch haloscope.Launch
---@param reason string
---@return haloscope.Page
function M.failure(launch, reason)
  return did_not_run(launch):add(''):add(reason, 'DiagnosticError')
end

return M
