module WtEnv
  # Points each of Active Record's configurations for a local database at the worktree's own.
  module Databases
    ENGINES = { /postg/ => ["postgres", 5432], /mysql|trilogy/ => ["mysql", 3306] }.freeze
    # The server's own databases. One of them is renamed only when the app keeps its data there.
    MAINTENANCE = ["postgres", "template1", "mysql", "information_schema"].freeze
    # psql and mysql are run without a pool, so a refused database gets a name that leads nowhere too.
    REFUSED = "_unknown_to_wt_env".freeze

    module Config
      def configuration_hash
        given = super
        @wt_env = [given, Databases.own(given, env_name).freeze] unless defined?(@wt_env) && @wt_env[0].equal?(given)
        @wt_env[1]
      end
    end

    module Pool
      def new_connection(*)
        name = db_config.configuration_hash[:wt_env_refused]
        return super unless name
        raise ActiveRecord::ActiveRecordError,
          "wt-env: this worktree has no copy of the database #{name}, and does not use the main checkout's. " \
          "Run `wt-env up`. If that does not list it, give its URL as a `source` under `databases:` in worktree.env.yaml."
      end
    end

    class << self
      # Rails builds new configurations from what this gives, so it must leave its own result as it is.
      def own(config, mode)
        return config if config[:database].to_s.empty? || for_maintenance?(config)
        name = config[:database].to_s.chomp(REFUSED)
        config = config.reject { |key, _| key == :wt_env_refused }.merge(database: name) if config[:wt_env_refused]
        table = WtEnv.table
        engine, port = local_server(config)
        return config unless table && engine

        known = table["databases"].to_a.select { |row| row["engine"] == engine && row["port"] == port }
        # The app may have built it from a variable that holds a clone's name.
        source = known.reduce(name) { |text, row| text.sub(row["ownName"]) { row["name"] } }
        row = known.find { |other| other["insteadOf"] == source } if mode == "test"
        row ||= known.find { |other| other["name"] == source }
        config = config.merge(port: row["ownPort"]) if row && row["ownPort"] != port
        return config.merge(database: row["ownName"], wt_env_own: true) if row
        return config if name.include?(table["privateMark"]) || table["ports"].value?(port)
        return config.merge(port: table["ports"][port.to_s]) if table["ports"].key?(port.to_s)
        own_name = MAINTENANCE.include?(name) ? name : numbered(name, known)
        own_name ||= name if table["sharesUnknown"]
        config.merge(own_name ? { database: own_name } : { database: name + REFUSED, wt_env_refused: name })
      end

      def check_version
        return if ActiveRecord.gem_version >= Gem::Version.new("6.1")
        return if WtEnv.table.to_h["databases"].to_a.all? { |row| row["name"] == row["ownName"] }
        abort "wt-env: databases are renamed only in Rails 6.1 and newer. " \
          "Put `redirect: false` in worktree.env.yaml, and `wt-env up` prints the edit that works here."
      end

      private

      # Rails makes this of another configuration, in order to create or drop that one's database.
      def for_maintenance?(config)
        MAINTENANCE.include?(config[:database]) && config[:schema_search_path] == "public" &&
          (config[:wt_env_own] || config[:wt_env_refused])
      end

      def local_server(config)
        engine, port = ENGINES.find { |adapter, _| adapter.match?(config[:adapter].to_s) }&.last
        host, stated = [:host, :port].map do |key|
          [config[key].to_s, (ENV["PG#{key.upcase}"] if engine == "postgres").to_s].find { |text| text != "" }
        end
        [engine, (stated || port).to_i] if engine && (host.to_s.start_with?("/") || LOCAL_HOST.match?(host.to_s))
      end

      # parallel_tests makes shop_test2 of shop_test. Teardown drops a clone's numbered forms with it.
      def numbered(name, known)
        known.each do |row|
          number = name[/\A#{Regexp.escape(row["name"])}[-_]?([1-9]\d{0,2}|0)\z/, 1]
          return row["ownName"] == row["name"] ? name : "#{row["ownName"]}_#{number}" if number
        end
        nil
      end
    end
  end
end
