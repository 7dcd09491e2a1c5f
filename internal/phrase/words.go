package phrase

import (
	"strings"
	"sync"
)

// A set is a list of words, indexed when first used.
type set func() map[string]bool

func setOf(words string) set {
	return sync.OnceValue(func() map[string]bool {
		index := map[string]bool{}
		for word := range strings.FieldsSeq(words) {
			index[word] = true
		}
		return index
	})
}

// has takes a blank in the word for the list's underscore.
func (s set) has(word string) bool { return s()[strings.ReplaceAll(word, " ", "_")] }

// tableOf reads entries such as "log_in:login,logon" into a map from each word
// after the colon to the one before it.
func tableOf(entries string) func() map[string]string {
	return sync.OnceValue(func() map[string]string {
		table := map[string]string{}
		for entry := range strings.FieldsSeq(entries) {
			value, keys, _ := strings.Cut(strings.ReplaceAll(entry, "_", " "), ":")
			for key := range strings.SplitSeq(keys, ",") {
				table[key] = value
			}
		}
		return table
	})
}

// Small words.
var (
	articles       = setOf(`a an the`)
	demonstratives = setOf(`this that these those such some`)
	possessives    = setOf(`my your our his her their its`)
	ourPossessives = setOf(`my your our`)
	attackersOwn   = setOf(`own choice choosing control`)
	pronouns       = setOf(`i me we us you he him she it they them itself himself herself themselves yourself myself`)
	victimPronouns = setOf(`me us you`)
	determiners    = setOf(`a an the this that these those such some any all each every another my your our his her their its`)
	prepositions   = setOf(`in on of to at for with as into onto against from through via over by about inside within between across`)
	// places are the prepositions that say more before an instrument than "using" would.
	places        = setOf(`to into onto as from in on inside with`)
	asides        = setOf(`vulnerability vulnerabilities attack attacks issue bug flaw directly back following it them`)
	dangling      = setOf(`a an the of to in on at for with as into from via by and or that which where when if is are like using e.g. - before after`)
	clauseOpeners = setOf(`and or but which who where when while if so then because since by using via with thereby thus before after`)
	auxiliaries   = setOf(`to be is are was were been being can could may might will would`)
	adverbs       = setOf(`not never always only also`)
	adviceLeads   = setOf(`you we should must can could to by just simply also then please`)
	particles     = setOf(`in out up down over off on into onto to with for at as of around away back through past from across along together
		apart forward advantage control hold ahold rid use`)
)

// Verbs, and what follows them.
var (
	verbs = setOf(`abort abuse accept access accumulate achieve acquire act activate adapt add adjust advertise affect alias align allocate allow
		alter amplify analyse analyze announce answer appear append apply approach approve archive arrange ask assemble assign associate assume attach
		attack attempt audit authenticate authorise authorize automate avoid backdate backdoor bait ban become begin benchmark bias bid bind blackmail
		blacklist block bomb boost boot borrow bounce breach break bribe brick bridge bring broadcast browse build bump bundle burn buy bypass cache
		calculate call cancel capture carry cash cast catch cause censor chain challenge change charge cheat check choose circumvent claim clean clear
		click climb clobber clog clone close code coerce collect collide collude combine come comment commit communicate compare compile complete
		compose compress compromise compute concatenate conceal conduct configure confirm confuse connect construct consume contact continue control
		convert convince copy correlate corrupt count cover crack craft crash crawl create cripple cross cut cycle damage deactivate deanonymize debug
		deceive decipher declare decode decompile decrease decrypt deduce deface defeat define defraud degrade delay delegate delete deliver demand deny
		deplete deploy deposit derive deserialize design destroy detect determine develop dial dig direct disable disassemble discard disclose
		disconnect discover disguise display disrupt distinguish distribute divert divide divulge do donate downgrade download drag drain draw drive
		drop dump dupe duplicate earn eat eavesdrop echo edit elevate elicit eliminate email embed employ empty emulate enable encode encrypt end
		enforce engage enrol enroll ensure enter entice enumerate erase escalate escape establish estimate evade evaluate evict examine exceed exchange
		exclude execute exercise exfiltrate exhaust exit expand expire exploit explore export expose extend extort extract fabricate factor factorize
		fail fake falsify feed fetch figure file fill filter find fingerprint fire fix flag flash flip flood flush follow fool force forge fork format
		forward frame free freeze fund fuzz gain game gather generate get give glean glitch go grab grant grief guess hack halt hammer hand handle hang
		harden harm harvest hash have hide hijack hit hold hook hop host identify ignore imitate impact impersonate implant implement import include
		increase increment index induce infect infer infiltrate inflate influence initialize initiate inject input insert inspect install instantiate
		instruct interact intercept interfere interrupt introduce invalidate invert invite invoke isolate issue iterate jailbreak jam join jump keep knock
		kick kill know land launch lead leak learn leave let leverage lift limit line link liquidate list listen load locate lock log look loop lose lower
		lure mail maintain make manage manipulate map mark mask masquerade match measure merge mess migrate mimic mine mint mirror mislead misuse mix
		modify monitor mount move multiply name narrow navigate negotiate note notice notify obfuscate obscure observe obtain occupy offer omit open
		order overcome overflow overlay overload override overrun overwhelm overwrite own pack package pad parameterize parse pass paste patch pause
		pay peek penetrate perform persist persuade phish phone pick pin ping pipe pivot place plant play plug pocket point poison poke poll pollute
		pop populate pose post predict prefix prepare prepend present press pretend prevent preview print probe process produce profile profit promote
		prompt propagate propose protect prove provide provoke proxy publish pull purchase purge push put query queue quote race raise randomize reach
		read reboot receive recognize record recover redeem redirect reduce reference reflect refresh refund refuse register reject relay release rely
		remove render renew rent repeat replace replay replicate reply report request require reserve reset resolve respond restore restrict retain
		retrieve return reveal reverse revert revoke ride rip rob roll root rotate route run sabotage salt sample sandbox sanitise sanitize saturate
		save scam scan schedule scrape script scroll speak search secure see seed seize select sell send separate serialize serve set shadow share shift ship
		show shut sidestep sign simulate siphon skew skim skip slip slow smash smuggle snatch sneak sniff snoop solicit solve sort spam spawn specify
		spend split spoof spray spread spy squat stage stake stall start starve stay steal steer stop store stream strip stuff submit subscribe
		substitute subtract subvert supply suppress suspend swap sweep swipe switch sync tag tailgate take talk tamper tap target tell terminate test
		text throttle throw tie time toggle trace track trade transfer transform translate transmit trap traverse treat trick trigger truncate trust
		try tunnel turn tweak type uncover underflow undermine understand undo unlock update upgrade upload use utilise utilize validate vary verify
		view violate visit vote wait walk watch weaken weaponize wear whitelist win wipe withdraw withhold work wrap write zero`)
	irregulars = tableOf(`become:became begin:began,begun bind:bound break:broke,broken bring:brought build:built burn:burnt buy:bought catch:caught
		choose:chose,chosen come:came dig:dug do:did,does,done,doing draw:drew,drawn drive:drove,driven eat:ate,eaten echo:echoes feed:fed find:found
		forget:forgot,forgotten freeze:froze,frozen get:got,gotten give:gave,given go:went,goes,gone,going hang:hung have:has,had hide:hid,hidden
		hold:held keep:kept know:knew,known lead:led learn:learnt leave:left lie:lying lose:lost make:made mimic:mimicked,mimicking mislead:misled
		overcome:overcame override:overrode,overridden overlay:overlaid overrun:overran pay:paid ride:rode,ridden run:ran see:saw,seen sell:sold
		send:sent show:shown sneak:snuck spend:spent steal:stole,stolen sweep:swept take:took,taken teach:taught tell:told throw:threw,thrown
		tie:tying,ties,tied understand:understood wear:wore,worn win:won withdraw:withdrew,withdrawn withhold:withheld write:wrote,written
		free:freed undo:undid,undone`)
	// compounds are looked up without their blank or hyphen.
	compounds = tableOf(`brute-force:bruteforce reverse-engineer:reverseengineer socially_engineer:socialengineer front-run:frontrun,frontran
		double-spend:doublespend log_in:login,logon log_out:logout sign_in:signin sign_up:signup set_up:setup look_up:lookup XOR:xor
		port-scan:portscan URL-encode:urlencode rate-limit:ratelimit`)
	nominalisations = tableOf(`access:accessibility activate:activation allocate:allocation alter:alteration analyse:analysis bypass:circumvention
		calculate:calculation collect:collection compute:computation consume:consumption corrupt:corruption create:creation deceive:deception
		decompile:decompilation decrypt:decryption deface:defacement degrade:degradation delete:deletion deliver:delivery deploy:deployment
		deserialize:deserialization destroy:destruction detect:detection disclose:disclosure discover:discovery disrupt:disruption
		distribute:distribution duplicate:duplication elevate:elevation encrypt:encryption enumerate:enumeration escalate:escalation evade:evasion
		execute:execution exfiltrate:exfiltration exhaust:exhaustion exploit:exploitation expose:exposure extract:extraction factor:factorization,factorisation
		forge:forgery generate:generation identify:identification impersonate:impersonation include:inclusion infect:infection insert:insertion
		install:installation interact:interaction intercept:interception interrupt:interruption invoke:invocation leak:leakage
		manipulate:manipulation modify:modification navigate:navigation observe:observation predict:prediction recover:recovery
		redirect:redirection register:registration remove:removal replace:replacement retrieve:retrieval seize:seizure steal:theft
		submit:submission substitute:substitution take_over:takeover terminate:termination transmit:transmission withdraw:withdrawal`)
	verbLinks = tableOf(`to:log_in,sign_in,log_on,connect,connect_back,listen,navigate,subscribe,authenticate,respond,reply,talk,jump,go,pivot
		with:tamper,interact,communicate,interfere,collude,mess as:masquerade,pose,act on:eavesdrop,spy,snoop,listen_in at:look,peek for:sign_up,wait,pay
		of:break_out,get_out,take_control,take_advantage,get_hold,get_ahold,make_use from:profit into:break_in to_be:pretend`)
	alsoTransitive = setOf(`connect navigate authenticate subscribe pay jump sign_up pretend`)
	alsoNouns      = setOf(`access control attack bypass brute-force change compromise crash exploit leak overflow take_over hijack modify flood crack`)
	// handling verbs act on their instrument if they have no target.
	handling   = setOf(`use exploit abuse leverage send submit upload inject insert enter supply provide craft run execute install pass post add plant`)
	persuading = setOf(`trick convince force get lure persuade induce entice fool coerce cause ask lead deceive mislead prompt instruct tell dupe
		socially_engineer manipulate direct allow bait`)
	// afterGerund nouns make "hashing" or "signing" before them part of a noun.
	afterGerund = setOf(`algorithm function scheme key mechanism mode technique system policy rule tool library oracle factor service software is should`)
)

// Techniques, and the preposition that each takes before its target.
var (
	techniques = setOf(`phishing pharming vishing smishing spoofing tampering eavesdropping sniffing flooding fuzzing fingerprinting hijacking spamming
		brute_force brute-force bruteforce brute_forcing brute-forcing bruteforcing social_engineering social-engineering reverse_engineering
		port_scan port_scanning double_spending front-running replay overflow`)
	// needsAttack names are adjectives without that word.
	needsAttack = setOf(`man-in-the-middle man_in_the_middle meet-in-the-middle meet_in_the_middle replay timing dictionary side-channel side_channel
		known-plaintext known_plaintext chosen-plaintext chosen_plaintext padding_oracle length_extension`)
	flawWords = setOf(`vulnerability vuln bug flaw issue`)
	countable = setOf(`attack overflow injection redirect takeover condition scan forgery dereference read write leak flood bypass download search disclosure`)
	takesOf   = setOf(`takeover takeovers over disclosure hijacking hijack spoofing theft leak leakage enumeration recovery poisoning analysis cryptanalysis
		exhaustion defacement fingerprinting scan scanning sniffing guessing cracking compromise manipulation modification tampering exposure`)
	takesOn      = setOf(`attack clickjacking search access`)
	takesAgainst = setOf(`dos ddos service mitm middle phishing engineering flood flooding bombing stuffing spraying amplification force`)
	people       = setOf(`user victim admin administrator employee customer visitor staff people person member owner`)
	hosts        = setOf(`server machine system host device computer site website page endpoint domain subdomain instance network`)
)

// What two mentions of one action may differ in.
var (
	kinds     = setOf(`stored persistent reflected blind dom based self heap stack offline online`)
	keyFiller = setOf(`arbitrary remote malicious any all of victim user target`)
	synonyms  = tableOf(`stored:persistent xss:crosssitescripting,xssinjection csrf:xsrf,crosssiterequestforgery ssrf:serversiderequestforgery
		dos:denialofservice ddos:distributeddenialofservice mitm:maninthemiddle,personinthemiddle sqlinjection:sqli redos:regularexpressiondenialofservice
		idor:insecuredirectobjectreference xxe:xmlexternalentity lfi:localfileinclusion pathtraversal:directorytraversal openredirect:openredirection
		commandinjection:oscommandinjection useafterfree:uaf privilegeescalation:elevationofprivilege,escalationofprivilege,escalate+privilege,elevate+privilege
		codeexecution:rce,execute+code commandexecution:execute+command accounttakeover:takeover+account subdomaintakeover:takeover+subdomain
		sessionhijacking:sessionhijack,hijack+session authenticationbypass:bypass+authentication execute:run get:obtain,gain,acquire change:modify,alter
		bypass:circumvent delete:remove`)
)

// Letter case.
var (
	spellings = sync.OnceValue(func() map[string]string {
		table := map[string]string{}
		for word := range strings.FieldsSeq(`2FA ACL AES AJAX API ARP ASCII ASLR AWS BGP BIOS CAPTCHA CBC CDN CGI CI CLI CMS CNAME CORS CPU CRLF CSP CSRF CSS CSV CTR
			CVE DB DDoS DHCP DKIM DLL DMARC DNS DNSSEC DOM DoS DSA EC2 ECB ECDH ECDSA ELF ETH FTP GCM GIF GPS GPU GUID HMAC HSTS HTML HTTP HTTPS IAM ICMP ID IDN
			IDOR IMAP IP IPv4 IPv6 IV JNDI JPEG JS JSON JSONP JWT LAN LDAP LFI MD5 MFA MIME MITM NFC NFT NoSQL NTLM OAuth OS OTP PBKDF2 PC PDF PGP PHP PII PNG
			PoC PRNG QR RC4 RCE RDP ReDoS RFI RFID RNG ROP RPC RSA S3 SAML SDK SHA SHA-1 SHA-256 SHA1 SHA256 SMB SMS SMTP SPF SQL SQLi SSH SSID SSL SSO SSRF
			SSTI SVG SYN TCP TLS TOTP UAF UDP UI URI URL USB UUID UXSS VM VPN WAF WEP WPA WPA2 XHR XML XOR XPath XSRF XSS XXE YAML
			Alice Android Apache AngularJS Bleichenbacher Bluetooth Bob Chrome Cloudflare Diffie Diffie-Hellman Django Docker Facebook Firebase Firefox GitHub
			GitLab Gmail Google GraphQL Hellman Heroku iOS iPhone Java JavaScript jQuery Kerberos Kubernetes Linux macOS Metasploit Microsoft MongoDB MySQL
			Node.js OpenSSL PayPal PowerShell Python Redis Shopify Twitter Unicode Unix WebSocket WebView Wi-Fi WiFi Wireshark WordPress`) {
			table[strings.ToLower(word)] = word
		}
		return table
	})
	// acronymPairs start with a word that is an acronym only there.
	acronymPairs = setOf(`post_request get_request put_request post_parameter get_parameter post_data mac_address rest_api rest_endpoint pin_code sim_card`)
	// common words are no names, whatever capital a heading gives them.
	common = setOf(`access account action address admin administrator any app application arbitrary attack attacker authentication authorization blind body
		browser buffer bypass cache certificate client code command comment confidential configuration connection content control cookie crafted credential
		cross data database denial description detail device directory document domain email endpoint error execution external fake feature field file
		filter form full function hash header host image information injection input internal invalid key limit link list local login machine malicious
		memory message method missing multiple name network new number open other page parameter password path payload permission personal phone private
		limiting privilege profile protection public rate redirect remote request reset resource response script search secret security sensitive server service
		session setting site source stored subdomain system target text token traffic unauthorized upload user username validation value verification
		victim vulnerable web website`)
)
