---@meta
-- The parts of the server's JSON that the plugin reads, as docs/commands.md and docs/running.md describe them.

---@class haloscope.Kernel
---@field name string
---@field line integer
---@field language string
---@field complete boolean
---@field unresolved string[]
---@field fields table<string, haloscope.Field>
---@field parameters table<string, haloscope.Parameter>
---@field temporaries? string[]
---@field min_k_size? integer

---@class haloscope.Parameter
---@field access 'none'|'read'|'write'|'read_write'
---@field dtype? string

---@class haloscope.Field: haloscope.Parameter
---@field boundary (integer[]|false)[] Below and above, for each axis or dimension; false where it is not known.
---@field axes? string[]
---@field data_dims? integer[]
---@field shape? string[]
---@field footprint? haloscope.Footprint

---@class haloscope.Footprint
---@field reads integer[][]
---@field writes integer[][]

---@class haloscope.Launch
---@field uri? string
---@field kernel? string
---@field line? integer
---@field executor? string
---@field domain? integer[]
---@field args? table<string, string>
---@field externals? table<string, string>
---@field verify? boolean

---@class haloscope.Refusal
---@field diagnostics haloscope.Finding[]

---@class haloscope.Report: haloscope.Refusal
---@field kernel string
---@field executor string
---@field device string
---@field domain integer[]
---@field default_domain boolean
---@field cached boolean
---@field build_ms number
---@field median_ms number
---@field min_ms number
---@field gb_per_s? number
---@field bandwidth_share? number
---@field seed integer
---@field generated { fields: string[], scalars: table<string, number> }
---@field outputs table<string, { min?: number, max?: number, mean?: number, nan: integer }>
---@field comparisons haloscope.Comparison[]

---@class haloscope.Comparison
---@field field string
---@field against string
---@field values integer
---@field mismatches integer
---@field max_abs_error? number

---@class haloscope.Finding
---@field code string
---@field severity 'error'|'warning'|'hint'
---@field message string
---@field help? string
---@field path string
---@field line integer
