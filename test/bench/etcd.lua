-- wrk's script for etcd. Takes "renew" or "cycle", and a lease. Each thread has one connection.
-- luacheck: globals wrk setup init request response done client failed

local threads = {}
local steps
local step = 1

local function post(path, body, success)
    return { request = wrk.format("POST", "/v3/" .. path, nil, body), success = success }
end

local function transaction(key, condition, action)
    local body = '{"compare":[{"key":"%s",%s}],"success":[{%s}]}'
    return post("kv/txn", body:format(key, condition, action), '"succeeded":true')
end

function setup(thread)
    table.insert(threads, thread)
    thread:set("client", #threads)
end

function init(arguments)
    local work, lease = arguments[1], arguments[2]
    -- In base64: a key of 16 bytes and an owner of 17.
    local key, owner = ("%020dAA=="):format(client), "d29ya2VyLTAxMjM0NTY3ODk="
    local put = '"requestPut":{"key":"%s","value":"%s","lease":"%s"}'
    failed = 0
    steps = ({
        renew = { post("lease/keepalive", ('{"ID":"%s"}'):format(lease), '"TTL":"3600"') },
        cycle = {
            transaction(key, '"target":"CREATE","createRevision":0', put:format(key, owner, lease)),
            transaction(key, ('"target":"VALUE","value":"%s"'):format(owner),
                ('"requestDeleteRange":{"key":"%s"}'):format(key)),
        },
    })[work]
end

function request()
    return steps[step].request
end

function response(_, _, body)
    if not body:find(steps[step].success, 1, true) then
        failed = failed + 1
    end
    step = step % #steps + 1
end

function done(summary)
    local errors = summary.errors
    local total = errors.connect + errors.read + errors.write + errors.timeout
    for _, thread in ipairs(threads) do
        total = total + thread:get("failed")
    end
    print(("rate %f failed %d"):format(summary.requests / summary.duration * 1e6, total))
end
