-- `:checkhealth haloscope`

local M = {}

local TIMEOUT_MS = 20000

--- Runs the server's command line with other words in place of `server`, so that a wrapper before them stays.
---@param cmd string[]
---@param words string[]
---@return string? output
---@return string? failure
local function output_of(cmd, words)
  local line = vim.list_extend(vim.list_slice(cmd, 1, #cmd - 1), words)
  local is_started, process = pcall(vim.system, line, { text = true })
  if not is_started then
    return nil, tostring(process)
  end
  local result = process:wait(TIMEOUT_MS)
  if result.code ~= 0 or result.signal ~= 0 then
    local status = result.signal ~= 0 and 'signal ' .. result.signal or 'status ' .. result.code
    return nil, vim.trim(('`%s` ended with %s\n%s'):format(table.concat(line, ' '), status, result.stderr))
  end
  return vim.trim(result.stdout)
end

---@param cmd string[]
local function check_executors(cmd)
  vim.health.start('Executors')
  local output, failure = output_of(cmd, { 'devices', '--format', 'json' })
  local is_json, devices = pcall(vim.json.decode, output or '')
  if not (is_json and type(devices) == 'table' and devices.executors) then
    return vim.health.error(failure or '`haloscope devices` did not list the executors')
  end
  for _, executor in ipairs(devices.executors) do
    if executor.available then
      vim.health.ok(('%s: %s'):format(executor.name, executor.device))
    else
      vim.health.info(('%s cannot run here: %s'):format(executor.name, executor.reason))
    end
  end
end

local function check_program()
  vim.health.start('Program')
  local cmd = vim.lsp.config.haloscope.cmd
  if type(cmd) ~= 'table' or cmd[#cmd] ~= 'server' then
    return vim.health.info('`cmd` is not a list that ends in `server`, so the program was not checked')
  elseif vim.fn.executable(cmd[1]) == 0 then
    return vim.health.error(('`%s` was not found'):format(cmd[1]), {
      'Install haloscope, and put it on PATH',
      "Or name it: vim.lsp.config('haloscope', { cmd = { '/path/to/haloscope', 'server' } })",
    })
  end
  local version, failure = output_of(cmd, { '--version' })
  if failure then
    return vim.health.error(failure)
  end
  vim.health.ok(('%s (%s)'):format(version, vim.fn.exepath(cmd[1])))
  check_executors(cmd)
end

local function check_clients()
  vim.health.start('Language server')
  local clients = vim.lsp.get_clients({ name = 'haloscope' })
  for _, client in ipairs(clients) do
    local place = client.root_dir and 'in ' .. client.root_dir or 'with no workspace'
    vim.health.ok(('running %s; attached buffers: %d'):format(place, vim.tbl_count(client.attached_buffers)))
  end
  if #clients > 0 then
    return
  end
  -- The first releases of 0.11 cannot say whether a server is enabled.
  if vim.lsp.is_enabled and not vim.lsp.is_enabled('haloscope') then
    vim.health.warn('not enabled', "Add vim.lsp.enable('haloscope') to your configuration")
  else
    vim.health.info('not running; it starts with the first Python, Fortran or YAML file')
  end
end

function M.check()
  if vim.fn.has('nvim-0.11') == 0 then
    return vim.health.error('haloscope needs Neovim 0.11 or later')
  end
  check_program()
  check_clients()
end

return M
