---@type vim.lsp.Config
return {
  cmd = { 'haloscope', 'server' },
  filetypes = { 'python', 'fortran', 'yaml' },
  root_markers = { 'haloscope.toml', 'pyproject.toml', '.git' },
  -- Neovim 0.11 pulls diagnostics only for the buffer that changed, so those that depend on it would go stale.
  before_init = function(params)
    params.capabilities.textDocument.diagnostic = nil
  end,
  commands = {
    -- Neovim would drop the report of a run that a code action or a code lens starts.
    ['haloscope.run'] = function(command, context)
      local client = assert(vim.lsp.get_client_by_id(context.client_id))
      require('haloscope.run').launch(client, command.arguments[1] --[[@as haloscope.Launch]])
    end,
  },
  handlers = {
    ['window/showMessage'] = function(err, params, context)
      if not require('haloscope.run').is_summary(params.message) then
        return vim.lsp.handlers['window/showMessage'](err, params, context)
      end
    end,
  },
}
