-- What `vim.lsp.enable('haloscope')` gives through Neovim's own keys.

local editor = require('support.editor')
local expect = require('support.expect')
local projects = require('support.projects')

local T = {}

---@param code string
---@return vim.Diagnostic
local function awaited(code)
  return expect.eventually(code, function()
    return editor.diagnostic(code)
  end)
end

T['a diagnostic marks its name, and its quick fix ends it'] = function()
  editor.write(projects.GTSCRIPT)
  editor.open('stencils.py')
  local found = awaited('unused-parameter')
  expect.equal(found.source, 'haloscope')
  expect.equal(vim.api.nvim_buf_get_text(0, found.lnum, found.col, found.end_lnum, found.end_col, {}), { 'mask' })

  editor.go_to('mask')
  editor.pick('`mask`')
  editor.press('gra')
  expect.eventually('the diagnostic to go', function()
    return not editor.diagnostic('unused-parameter')
  end)
  expect.contains(editor.text(), 'def smooth(é𐌰: Field[float], out: Field[float]):')
end

T['diagnostics follow unsaved text'] = function()
  editor.write(projects.GTSCRIPT)
  editor.open('stencils.py')
  editor.change('gain * level()', 'level()')
  expect.eventually('a diagnostic for gain', function()
    return vim.iter(vim.diagnostic.get(0)):any(function(diagnostic)
      return diagnostic.code == 'unused-parameter' and diagnostic.message:find('`gain`')
    end)
  end)
end

T['an edit of a helper refreshes the buffer that uses it'] = function()
  editor.write(projects.GTSCRIPT)
  editor.open('stencils.py')
  awaited('unused-parameter')
  local user = vim.api.nvim_get_current_buf()
  vim.cmd.split()
  editor.open('helpers.py')
  editor.change('2.0', 'nowhere')
  expect.eventually('a diagnostic in the other buffer', function()
    return vim.iter(vim.diagnostic.get(user)):any(function(diagnostic)
      return diagnostic.code == 'undefined-name'
    end)
  end)
end

T['a saved configuration takes effect'] = function()
  editor.write(projects.GTSCRIPT)
  editor.open('stencils.py')
  awaited('unused-parameter')
  vim.cmd.split('haloscope.toml')
  vim.fn.setline(1, "severity = { unused-parameter = 'off' }")
  vim.cmd('silent write | close')
  expect.eventually('the diagnostic to go', function()
    return not editor.diagnostic('unused-parameter')
  end)
end

T['a lens runs its kernel'] = function()
  editor.write(projects.GTSCRIPT)
  local client = editor.open('stencils.py')
  local params = { textDocument = vim.lsp.util.make_text_document_params() }
  local lenses = assert(client:request_sync('textDocument/codeLens', params, 60000)).result
  client:exec_cmd(lenses[2].command, { bufnr = vim.api.nvim_get_current_buf() })
  expect.contains(editor.float_with('GB/s'), 'fill')
end

T['K shows the type of a field'] = function()
  editor.write(projects.GTSCRIPT)
  editor.open('stencils.py')
  editor.go_to('out: ')
  editor.press('K')
  expect.contains(editor.float_with('float64[I, J, K]'), 'write')
end

T['inlay hints show the halo'] = function()
  editor.write(projects.GTSCRIPT)
  editor.open('stencils.py')
  vim.lsp.inlay_hint.enable(true, { bufnr = 0 })
  local first = expect.eventually('a hint', function()
    return vim.lsp.inlay_hint.get({ bufnr = 0 })[1]
  end)
  expect.contains(first.inlay_hint.label --[[@as string]], 'read I')
end

T['the configuration marks the workspace'] = function()
  editor.write(projects.FORTRAN)
  expect.equal(editor.open('physics/column_mod.F90').root_dir, vim.fn.getcwd())
  expect.contains(awaited('automatic-array').message, '`above`')
end

T['Fortran is served in every form, also with no workspace'] = function()
  for _, path in ipairs({ 'a.f', 'b.F90', 'c.cuf', 'd.CUF', 'e.f18' }) do
    editor.write({ [path] = '      subroutine idle(n)\n      integer, intent(in) :: n\n      end\n' })
    editor.open(path)
    expect.contains(awaited('unused-parameter').message, '`n`')
  end
end

T['a skel model is checked, and its types are completed'] = function()
  editor.write({ ['model.yaml'] = 'lang: C\nprocs: 1\ngroup: g\nvariables:\n- {name: n, dims: scalar, type: dou}' })
  local client = editor.open('model.yaml')
  expect.contains(awaited('invalid-layout').message, '`dou` is not a type')
  editor.go_to('dou')
  local params = vim.lsp.util.make_position_params(0, client.offset_encoding)
  expect.equal(assert(client:request_sync('textDocument/completion', params, 60000)).result[1].label, 'double')
end

T['other messages of the server are shown'] = function()
  editor.write(projects.GTSCRIPT)
  local client = editor.open('stencils.py')
  local params = { type = vim.lsp.protocol.MessageType.Warning, message = 'the disk is full' }
  client.handlers['window/showMessage'](nil, params, { client_id = client.id, method = 'window/showMessage' })
  expect.contains(vim.fn.execute('messages'), 'the disk is full')
end

return T
