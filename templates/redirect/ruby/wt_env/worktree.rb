# Finds the table of the worktree in which this process began, as src/preload/worktree.ts does.
module WtEnv
  FOLDER = File.expand_path("../..", __dir__)
  LOCAL_HOST = /\A(?:(?:[\w-]+\.)*localhost|(?:::ffff:)?127(?:\.\d+){3}|0\.0\.0\.0|\[?::1?\]?|host\.docker\.internal|)\z/i
  JSON_TOKEN = /"(?:[^"\\]|\\.)*"|[\[\]{}]|[\w.-]+/

  class << self
    attr_reader :root, :directory, :is_outside

    # Ruby knows it only once it has started. It decides for a process whose directory is in no checkout.
    def script
      @script ||= File.expand_path(Process.argv0).tap { |path| look_from(File.dirname(path)) if is_outside }
    end

    # As it is now, or as it last was: a process that outlives `down` must not turn to the main checkout's data.
    def table
      begin
        stat = @file && File.stat(@file)
        version = stat && [stat.ino, stat.size, stat.mtime]
        @table, @version = parse(read(@file).scan(JSON_TOKEN)), version if version != @version
      rescue SystemCallError
      end
      @table if @table && @table["isOn"]
    end

    def say(message)
      $stderr.puts "wt-env: #{message}"
    end

    def read(path)
      File.binread(path).force_encoding("UTF-8")
    end

    def parse(tokens)
      case token = tokens.shift
      when "[", "{"
        items = []
        items << parse(tokens) until ["]", "}", nil].include?(tokens.first)
        tokens.shift
        token == "[" ? items : items.each_slice(2).to_h
      when /\A"/ then token[1..-2].gsub(/\\(?:u\h{4}|.)/) { |escape| %("#{escape}").undump }
      else { "true" => true, "false" => false, "null" => nil }.fetch(token) { token.to_i }
      end
    end

    private

    # `false` for a linked worktree that has no id.
    def id_at(root)
      is_linked = File.file?("#{root}/.git")
      git = is_linked ? File.expand_path(read("#{root}/.git").sub("gitdir: ", "").chomp, root) : "#{root}/.git"
      files = ["#{git}/wt-env/id", *%w[.hg/wt-env .svn/wt-env .wt-env].map { |folder| "#{root}/#{folder}/id" }]
      file = files.find { |path| File.file?(path) }
      return File.basename(read(file).strip) if file
      false if is_linked && File.exist?("#{git}/commondir")
    end

    # Gives whether `start` lies in any checkout. A submodule has no id, and belongs to the worktree around it.
    def look_from(start)
      root = start = File.expand_path(start).force_encoding("UTF-8")
      is_in_checkout = false
      until root == File.dirname(root)
        id = id_at(root)
        @root, @directory, @file = root, start[root.size + 1..-1] || ".", "#{FOLDER}/tables/#{id}.json" if id
        return true unless id.nil?
        is_in_checkout ||= File.exist?("#{root}/.git")
        root = File.dirname(root)
      end
      is_in_checkout
    rescue SystemCallError
      false
    end
  end

  @is_outside = !look_from(".")
end
