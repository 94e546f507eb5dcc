-- Fills nginx's shared dictionary with live and expired entries, and times one flush.
-- luacheck: std ngx_lua

local leases = ngx.shared.leases
local live, due = tonumber(ngx.var.arg_live), tonumber(ngx.var.arg_due)

local function add(number, ttl)
    assert(leases:safe_set(("1%015d"):format(number), "worker-0123456789", ttl))
end

for i = 1, live do
    add(2 * i, 3600)
    if i <= due then
        add(2 * i + 1, 0.001)
    end
end
ngx.update_time()
ngx.sleep(0.01)

local start = os.clock()
local flushed = leases:flush_expired()
ngx.say(flushed, " ", math.max((os.clock() - start) * 1e6, 1))

leases:flush_all()
leases:flush_expired()
