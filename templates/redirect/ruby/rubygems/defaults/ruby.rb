# RubyGems loads a file of this name as Ruby starts, if RUBYLIB has one. Unlike `-r` in RUBYOPT, that allows spaces in
# the path and does no harm where the folder is missing. No gem is required here, not even json or socket: Bundler has
# yet to choose their versions.
require_relative "../../wt_env/worktree"

# A Spring server may have been started without this file.
ENV["DISABLE_SPRING"] = "1" if WtEnv.table

if WtEnv.table || WtEnv.is_outside
  require_relative "../../wt_env/databases"
  require_relative "../../wt_env/ports"

  hooks = {
    "ActiveRecord::DatabaseConfigurations::HashConfig" => ->(config) { config.prepend(WtEnv::Databases::Config) },
    "ActiveRecord::ConnectionAdapters::ConnectionPool" => ->(pool) { pool.prepend(WtEnv::Databases::Pool) },
    "ActiveRecord::Base" => ->(_) { WtEnv::Databases.check_version },
    "Socket" => ->(_) { WtEnv::Ports.install if defined?(TCPServer) },
  }
  name_of = Module.instance_method(:name)
  TracePoint.new(:end) do |point|
    hook = hooks[name_of.bind(point.self).call]
    hook.call(point.self) if hook && WtEnv.script && WtEnv.table
  end.enable
end
